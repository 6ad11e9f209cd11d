#include "lib/base/privacy.h"
#include "support/unit.h"

static void names_go_and_the_rest_stays(void **state)
{
	static const char *const pairs[][2] = {
		{"/home/ann/k/bzImage", "/home/USER/k/bzImage"},
		{"/mnt/c/users/Ann Lee/src", "/mnt/c/users/USER/src"},
		{"kernel=C:\\\\Users\\\\ann\\\\k", "kernel=C:\\\\Users\\\\USER\\\\k"},
		{"--out /home/ann --boots 5", "--out /home/USER --boots 5"},
		{"--out '/home/a b' --yes", "--out '/home/USER' --yes"},
		{"'C:\\Users\\o'\\''b\\k'", "'C:\\Users\\USER\\k'"},
		{"/home/ann: Permission denied", "/home/USER: Permission denied"},
		{"path=C:\\Users\\ann;uid=0", "path=C:\\Users\\USER;uid=0"},
		{"/mnt/c/Users/Public/x", "/mnt/c/Users/Public/x"},
		{"/media/ssd/a /media/hdd", "/media/ssd/a /media/hdd"},
		{"/media/ann/usb /run/media/bob/usb", "/media/USER/usb /run/media/USER/usb"},
		{"/homework/ann /home/", "/homework/ann /home/"},
	};

	setenv("USER", "ann", 1);
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		AUTO_FREE char *text = without_user_names(pairs[i][0]);

		assert_string_equal(text, pairs[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(names_go_and_the_rest_stays)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
