/* The plan of boots, on a back end that follows a script. */
#include "host/plan/plan.h"

#include "lib/base/text.h"
#include "lib/result/reader.h"
#include "support/unit.h"

/*
 * A letter a boot: Checked, Failed, Discarded, Aborted, Partial, Repeated boot id, or checked with
 * a failed Metric.
 */
static const char *script;
static const char *hypervisor;
static unsigned boot_number;
static unsigned closings;
static char *dir;
static struct variant variant;
static struct plan plan;

static void *open_scripted(const struct plan *unused, struct error *error)
{
	return &script;
}

static const char *scripted_engine(void *session, const struct variant *unused)
{
	return hypervisor;
}

static enum boot_end boot_scripted(void *session, struct boot *boot)
{
	assert_true(*script);

	char act = *script++;

	buffer_add(&boot->console, "the console");
	error_format(&boot->error, "as scripted");
	if (strchr("FDA", act))
		return act == 'F' ? BOOT_FAILED : act == 'D' ? BOOT_DISCARDED : BOOT_ABORTED;

	AUTO_FREE char *id = xformat("%04u", act == 'R' ? boot_number : ++boot_number);

	boot->result = result_load("tests/data/results/minimal.json", NULL);
	assert_non_null(boot->result);
	result_set_text(&boot->result->boot_id, id);
	boot->result->partial = act == 'P';
	if (act == 'M')
		metric_abandon(boot->result->metrics, METRIC_FAILED, "EIO");
	return BOOT_CHECKED;
}

static bool close_scripted(void *session, struct error *error)
{
	closings++;
	return true;
}

static enum plan_end carry_out(const char *acts)
{
	static const struct backend scripted = {.name = "scripted",
						.open = open_scripted,
						.engine = scripted_engine,
						.boot = boot_scripted,
						.close = close_scripted};
	struct side *sides = xcalloc(1, sizeof(*sides));

	script = acts;
	closings = 0;

	enum plan_end end = plan_carry_out(&plan, &scripted, sides);

	sides_free(sides, 1);
	assert_string_equal(script, "");
	assert_int_equal(closings, 1);
	return end;
}

static size_t count_files(const char *inner, const char *suffix)
{
	AUTO_FREE char *path = path_join(dir, inner);
	AUTO_LIST names = {0};
	size_t count = 0;

	os_list_dir(path, &names, NULL);
	for (size_t i = 0; i < names.count; i++)
		count += text_ends_with(names.items[i], suffix);
	return count;
}

static char *write_file(const char *name, const char *text)
{
	char *path = path_join(dir, name);
	AUTO_FREE char *parent = path_parent(path);

	assert_true(os_make_dirs(parent, NULL));
	assert_true(os_write_file(path, text, strlen(text), REPLACE_EXISTING, NULL));
	return path;
}

static int set_up(void **state)
{
	dir = os_make_temporary_dir(NULL);
	hypervisor = "1.0";
	variant = (struct variant){.name = "a", .cmdline = "", .wsl_version = 2};
	plan = (struct plan){.image = "LICENSE",
			     .out = dir,
			     .boots = 3,
			     .variants = &variant,
			     .variant_count = 1,
			     .command = "guestbench boot"};
	return dir == NULL;
}

static int tear_down(void **state)
{
	bool removed = os_remove(dir, NULL);

	free(dir);
	return !removed;
}

static void a_failed_boot_keeps_its_console_and_the_others_go_on(void **state)
{
	assert_int_equal(carry_out("FCF"), PLAN_FLAWED);
	assert_int_equal(count_files("a", ".json"), 1);
	assert_int_equal(count_files("a/unfinished", ".log"), 2);
	assert_int_equal(carry_out("CC"), PLAN_DONE);
	assert_int_equal(carry_out(""), PLAN_DONE);
	assert_int_equal(count_files("a", ".json"), 3);
}

static void partial_results_and_repeated_boots_do_not_count(void **state)
{
	assert_int_equal(carry_out("CRP"), PLAN_FLAWED);
	assert_int_equal(count_files("a", ".json"), 1);
	assert_int_equal(count_files("a/unfinished", ".json"), 2);
}

static void a_boot_with_a_failed_case_counts(void **state)
{
	assert_int_equal(carry_out("CMC"), PLAN_FLAWED);
	assert_int_equal(count_files("a", ".json"), 3);
}

static void a_disturbed_boot_is_repeated_but_not_for_ever(void **state)
{
	assert_int_equal(carry_out("DCDDDDC"), PLAN_FLAWED);
	assert_int_equal(count_files("a", ".json"), 2);
}

static void an_abort_ends_the_plan(void **state)
{
	assert_int_equal(carry_out("CA"), PLAN_STOPPED);
	assert_int_equal(count_files("", ""), 1);
}

static void a_plan_is_known_by_content_not_by_paths(void **state)
{
	AUTO_FREE char *kernel = write_file("vmlinuz", "one");
	AUTO_FREE char *moved = write_file("moved", "one");
	AUTO_FREE char *modules = path_join(dir, "modules");

	free(write_file("modules/fs/9p.ko.xz", "one"));
	variant.kernel = kernel;
	variant.modules = modules;
	assert_int_equal(carry_out("CA"), PLAN_STOPPED);

	free(write_file("vmlinuz", "rebuilt"));
	assert_int_equal(carry_out(""), PLAN_REFUSED);
	variant.kernel = moved;
	assert_int_equal(carry_out("CA"), PLAN_STOPPED);

	hypervisor = "2.0";
	assert_int_equal(carry_out(""), PLAN_REFUSED);
	hypervisor = "1.0";
	variant.cmdline = "pti=on";
	assert_int_equal(carry_out(""), PLAN_REFUSED);
	variant.cmdline = "";
	free(write_file("modules/fs/9p.ko.xz", "rebuilt"));
	assert_int_equal(carry_out(""), PLAN_REFUSED);
	free(write_file("modules/fs/9p.ko.xz", "one"));
	assert_int_equal(carry_out("C"), PLAN_DONE);
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(a_failed_boot_keeps_its_console_and_the_others_go_on),
		TEST(partial_results_and_repeated_boots_do_not_count),
		TEST(a_boot_with_a_failed_case_counts),
		TEST(a_disturbed_boot_is_repeated_but_not_for_ever),
		TEST(an_abort_ends_the_plan),
		TEST(a_plan_is_known_by_content_not_by_paths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
