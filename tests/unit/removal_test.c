#include "support/unit.h"

#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/file.h"

static bool sweep_meanwhile(void *other, const char *path)
{
	os_scratch_sweep(other, NULL, NULL);
	return os_path_kind(path) == PATH_DIR;
}

static void no_sweep_takes_a_directory_that_its_owner_is_removing(void **state)
{
	AUTO_FREE char *parent = os_make_temporary_dir(NULL);
	struct os_scratch own;
	struct os_scratch other;

	assert_true(os_scratch_make(&own, parent, "scratch-", NULL));
	assert_true(os_scratch_make(&other, parent, "scratch-", NULL));
	assert_true(os_scratch_remove(&own, sweep_meanwhile, &other, NULL));
	assert_true(os_scratch_remove(&other, NULL, NULL, NULL));
	assert_int_equal(rmdir(parent), 0);
}

static void two_processes_may_remove_one_tree(void **state)
{
	AUTO_FREE char *top = os_make_temporary_dir(NULL);
	int status;

	for (int i = 0; i < 200; i++) {
		AUTO_FREE char *path = xformat("%s/%d/a/b", top, i);

		assert_true(os_make_dirs(path, NULL));
	}

	pid_t child = fork();
	bool removed = os_remove(top, NULL);

	if (child == 0)
		_exit(!removed);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(removed && status == 0);
	assert_int_equal(os_path_kind(top), PATH_MISSING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_sweep_takes_a_directory_that_its_owner_is_removing),
		cmocka_unit_test(two_processes_may_remove_one_tree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
