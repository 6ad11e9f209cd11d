#include <stdio.h>

#include "host/cli/command.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

int main(int argc, char **argv)
{
	os_start(&argc, &argv);

	int status = command_dispatch(argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_error("standard output is closed or full, so some output was lost");
		return status == EXIT_DONE ? EXIT_FAILED : status;
	}
	return status;
}
