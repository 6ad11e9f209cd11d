/* How both programs end. After signal n it is 128 + n. Never 67 or 87, which wsl.exe rewrites. */
#pragma once

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_BAD_INPUT = 2,
	EXIT_REGRESSION = 3,
	EXIT_CANNOT_JUDGE = 4,
	EXIT_SIGNAL_BASE = 128,
};
