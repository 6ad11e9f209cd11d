/* For rand_s. */
#define _CRT_RAND_S

#include "lib/os/system.h"

#include <fcntl.h>
#include <io.h>

#include "lib/os/win32/win32.h"

/* The numbers that POSIX gives them, so that exit statuses are the same on both systems. */
enum signal_number {
	SIGNAL_HANGUP = 1,
	SIGNAL_INTERRUPT = 2,
};

#define STREAM_BUFFER_BYTES 65536U

const char os_path_separators[] = "\\/";

static volatile LONG interruption;
static UINT earlier_code_page;

/* The C library's own splitting; shell32's would load user32, which hides a log-off from us. */
int __wgetmainargs(int *argc, wchar_t ***argv, wchar_t ***environment, int expand_wildcards,
		   int *start_mode);

static void read_arguments(int *argc, char ***argv)
{
	wchar_t **wide = NULL;
	wchar_t **environment = NULL;
	int start_mode = 0;

	__wgetmainargs(argc, &wide, &environment, 0, &start_mode);
	*argv = xcalloc((size_t)*argc + 1, sizeof(**argv));
	for (int i = 0; i < *argc; i++)
		(*argv)[i] = narrow_text(wide[i]);
}

/* Binary, so that a report has the same bytes on both systems; buffered, to keep letters whole. */
static void prepare_stream(FILE *stream, DWORD standard_handle)
{
	HANDLE console = GetStdHandle(standard_handle);
	DWORD mode;

	if (_fileno(stream) >= 0)
		_setmode(_fileno(stream), _O_BINARY);
	setvbuf(stream, NULL, _IOFBF, STREAM_BUFFER_BYTES);
	if (GetConsoleMode(console, &mode))
		SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* The code page is the console's, which outlives us. */
static void restore_code_page(void)
{
	if (earlier_code_page)
		SetConsoleOutputCP(earlier_code_page);
}

static void finish_output(void)
{
	fflush(NULL);
	restore_code_page();
}

static BOOL WINAPI end_tidily(DWORD event)
{
	(void)event;
	restore_code_page();
	return FALSE;
}

void os_start(int *argc, char ***argv)
{
	read_arguments(argc, argv);
	SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX);
	prepare_stream(stdout, STD_OUTPUT_HANDLE);
	prepare_stream(stderr, STD_ERROR_HANDLE);
	earlier_code_page = GetConsoleOutputCP();
	SetConsoleOutputCP(CP_UTF8);
	atexit(finish_output);
	SetConsoleCtrlHandler(end_tidily, TRUE);
}

char *os_environment(const char *name)
{
	AUTO_FREE wchar_t *wide_name = wide_text(name);
	const wchar_t *value = _wgetenv(wide_name);

	return value ? narrow_text(value) : NULL;
}

uint64_t os_random(void)
{
	unsigned high = GetCurrentProcessId();
	unsigned low = GetTickCount();

	rand_s(&high);
	rand_s(&low);
	return (uint64_t)high << 32 | low;
}

double os_seconds(void)
{
	LARGE_INTEGER ticks;
	LARGE_INTEGER rate;

	QueryPerformanceCounter(&ticks);
	QueryPerformanceFrequency(&rate);
	return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void os_sleep(double seconds)
{
	double end = os_seconds() + seconds;

	while (!interruption && os_seconds() < end)
		Sleep(10);
}

/* Not _isatty, which says yes to NUL. */
bool os_is_terminal(FILE *stream)
{
	DWORD mode;

	return GetConsoleMode(GetStdHandle(stream == stdin    ? STD_INPUT_HANDLE
					   : stream == stdout ? STD_OUTPUT_HANDLE
							      : STD_ERROR_HANDLE),
			      &mode);
}

unsigned os_terminal_columns(void)
{
	CONSOLE_SCREEN_BUFFER_INFO screen;

	if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen))
		return 0;
	/* One less than it has: the old console adds a blank line after a full one. */
	return (unsigned)(screen.srWindow.Right - screen.srWindow.Left);
}

static BOOL WINAPI note_interruption(DWORD event)
{
	bool by_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;

	InterlockedCompareExchange(&interruption, by_key ? SIGNAL_INTERRUPT : SIGNAL_HANGUP, 0);
	/* Windows ends the program when this returns, or in 5 s: main gets that time to clean up.
	 */
	if (!by_key)
		Sleep(INFINITE);
	return TRUE;
}

void os_catch_interruptions(void)
{
	SetConsoleCtrlHandler(note_interruption, TRUE);
}

int os_interruption(void)
{
	return (int)interruption;
}
