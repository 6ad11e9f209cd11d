#include "support/unit.h"

#include <sys/stat.h>
#include <unistd.h>

#include "guest/system/image.h"
#include "lib/os/file.h"

#define BUILT_ID "as built"

static char *root;

static void put(const char *path, const char *text)
{
	assert_true(os_write_file(path, text, strlen(text), REPLACE_EXISTING, NULL));
}

static void ship(struct buffer *manifest, const char *path, const char *text)
{
	put(path, text);
	buffer_printf(manifest, "file\t/%s\t644\t%zu\t%s\n", path, strlen(text),
		      hash_bytes(text, strlen(text)).hex);
}

static int make_image(void **state)
{
	AUTO_BUFFER manifest = {0};

	root = os_make_temporary_dir(NULL);
	assert_non_null(root);
	assert_int_equal(chdir(root), 0);
	assert_true(os_make_dirs("etc/guestbench", NULL) && os_make_dirs("bin", NULL));
	buffer_add(&manifest,
		   "name\tguestbench\nversion\t1.2.3\ncompiler\tgcc\nfolder\t/bin\t755\n");
	ship(&manifest, "bin/busybox", "shell");
	ship(&manifest, "bin/guestbench", "program");
	assert_true(os_make_dirs("usr/libexec/guestbench", NULL));
	ship(&manifest, "usr/libexec/guestbench/suite", "suite");
	ship(&manifest, "etc/hosts", "127.0.0.1 localhost\n");
	ship(&manifest, "etc/passwd", "root:x:0:0\n");
	ship(&manifest, "etc/two words", "text");
	buffer_add(&manifest, "link\t/bin/sh\tbusybox\n");
	assert_int_equal(symlink("busybox", "bin/sh"), 0);
	put("etc/guestbench/manifest", buffer_text(&manifest));
	return 0;
}

static int remove_image(void **state)
{
	assert_int_equal(chdir("/"), 0);
	assert_true(os_remove(root, NULL));
	free(root);
	return 0;
}

/* Returns the id. `change` is what the warning must name, or NULL for no warning. */
static struct hash verify(const char *program, const char *change)
{
	struct result *result = result_new();
	struct hash id = {0};

	result_set_text(&result->image_id, BUILT_ID);
	result_set_text(&result->image_suite, BUILT_ID);
	image_verify_at(result, root, program);
	assert_int_equal(result->warnings.count, change != NULL);
	assert_int_equal(result_fact_flag(result, "image.changed"), change != NULL);
	assert_int_equal(strcmp(result->image_id, BUILT_ID) != 0, change != NULL);
	assert_int_equal(strcmp(result->image_suite, BUILT_ID) != 0,
			 change && strcmp(change, "(/bin/guestbench)") != 0);
	if (change)
		assert_contains(result->warnings.items[0].text, change);
	snprintf(id.hex, sizeof(id.hex), "%s", result->image_id);
	result_free(result);
	return id;
}

static void what_hosts_add_or_rewrite_is_no_change(void **state)
{
	verify("usr/libexec/guestbench/suite", NULL);
	put("init", "");
	put("etc/hostname", "name");
	put("etc/hosts", "10.0.0.2 name\n");
	put("etc/passwd", "root:x:0:0\nuser:x:1000:1000\n");
	assert_int_equal(symlink("/init", "bin/wslpath"), 0);
	verify("usr/libexec/guestbench/suite", NULL);
}

static void the_id_follows_the_changed_content(void **state)
{
	struct hash first, other, again;

	put("bin/busybox", "shelL");
	first = verify(NULL, "(/bin/busybox)");
	put("bin/busybox", "Shell");
	other = verify(NULL, "(/bin/busybox)");
	put("bin/busybox", "shelL");
	again = verify(NULL, "(/bin/busybox)");
	assert_string_not_equal(first.hex, other.hex);
	assert_string_equal(first.hex, again.hex);
}

static void another_host_program_leaves_the_suite_alone(void **state)
{
	put("bin/guestbench", "newer");
	verify(NULL, "(/bin/guestbench)");
}

static void a_link_must_stay_the_same_link(void **state)
{
	assert_int_equal(unlink("bin/sh"), 0);
	verify(NULL, "(/bin/sh)");
	assert_int_equal(symlink("guestbench", "bin/sh"), 0);
	verify(NULL, "(/bin/sh)");
	put("bin/sh", "busybox");
	verify(NULL, "(/bin/sh)");
}

static void a_changed_account_counts(void **state)
{
	put("etc/passwd", "root:x:0:1\n");
	verify(NULL, "(/etc/passwd)");
	put("etc/passwd", "root");
	verify(NULL, "(/etc/passwd)");
}

static void a_pipe_in_place_of_a_file_is_not_waited_for(void **state)
{
	assert_int_equal(unlink("etc/two words"), 0);
	assert_int_equal(mkfifo("etc/two words", 0600), 0);
	verify(NULL, "(/etc/two words)");
}

static void many_changes_are_counted(void **state)
{
	assert_true(os_remove("bin", NULL) && os_remove("etc/passwd", NULL));
	verify(NULL, "(/bin/busybox, /bin/guestbench, /etc/passwd and 1 more)");
}

static void another_program_in_the_same_root_counts(void **state)
{
	put("newer", "another program");
	verify("newer", "(the running program)");
}

static void a_damaged_manifest_counts(void **state)
{
	put("etc/guestbench/manifest", "name\tx\nversion\t1\nfile\t/bin/busybox\t644\n");
	verify(NULL, "line 3 is damaged");
	put("etc/guestbench/manifest", "name\tx\nversion\t1\nlink\t\tbusybox\n");
	verify(NULL, "line 3 is damaged");
	put("etc/guestbench/manifest", "name\tx\nversion\t1\n");
	verify(NULL, "lacks");
	put("etc/guestbench/manifest", "");
	verify(NULL, "lacks");
}

static void outside_the_image_the_id_is_the_programs_hash(void **state)
{
	struct result *result = result_new();
	struct hash own;

	assert_true(os_hash_file("/proc/self/exe", &own, NULL));
	image_identify(result);
	image_verify(result);
	assert_string_equal(result->image_id, own.hex);
	assert_string_equal(result_fact(result, "image.name"), "none");
	assert_int_equal(result->warnings.count, 0);
	result_free(result);
}

#define IN_IMAGE(test) cmocka_unit_test_setup_teardown(test, make_image, remove_image)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_IMAGE(what_hosts_add_or_rewrite_is_no_change),
		IN_IMAGE(the_id_follows_the_changed_content),
		IN_IMAGE(another_host_program_leaves_the_suite_alone),
		IN_IMAGE(a_link_must_stay_the_same_link),
		IN_IMAGE(a_changed_account_counts),
		IN_IMAGE(a_pipe_in_place_of_a_file_is_not_waited_for),
		IN_IMAGE(many_changes_are_counted),
		IN_IMAGE(another_program_in_the_same_root_counts),
		IN_IMAGE(a_damaged_manifest_counts),
		cmocka_unit_test(outside_the_image_the_id_is_the_programs_hash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
