/* usage: parse KIND FILE. Prints the CPU milliseconds and the peak MiB of one of our parsers. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "guest/system/mounts.h"
#include "host/backend/wsl/wsl_text.h"
#include "host/wslconfig/config.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/request/definition.h"
#include "lib/result/console.h"
#include "lib/result/reader.h"

/* Each returns how much it found, so that an input refused at its first line is not timed. */
static size_t parse_wslconfig(const struct buffer *input)
{
	AUTO_WSLCONFIG config;

	wslconfig_parse(input->data, input->length, &config);
	return config.problem_count;
}

static size_t parse_mounts(const struct buffer *input)
{
	AUTO_MOUNTS mounts = mounts_parse(input->data);

	return mounts.count;
}

static size_t parse_wsl_list(const struct buffer *input)
{
	AUTO_FREE char *text = wsl_decode(input->data, input->length);
	AUTO_DISTRIBUTIONS all = wsl_parse_distributions(text);

	return all.count;
}

static size_t parse_console(const struct buffer *input)
{
	AUTO_FRAMES frames = console_decode(input->data, input->length);

	return frames.count;
}

static size_t parse_workload(const struct buffer *input)
{
	struct definition definition;

	if (!definition_parse(input->data, "input", &definition, NULL))
		return 0;
	definition_free(&definition);
	return 1;
}

static size_t parse_result(const struct buffer *input)
{
	struct result *result = result_parse(input->data, "input", NULL);
	size_t count = result ? result->metric_count : 0;

	result_free(result);
	return count;
}

static const struct parser {
	const char *kind;
	size_t (*parse)(const struct buffer *input);
} parsers[] = {
	{"wslconfig", parse_wslconfig}, {"mounts", parse_mounts},     {"wsl-list", parse_wsl_list},
	{"console", parse_console},	{"workload", parse_workload}, {"result", parse_result},
};

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int measure(const struct parser *parser, const char *path)
{
	AUTO_BUFFER input = {0};
	struct error error = {"the parser found nothing in the input"};
	bool is_read = os_read_file(path, SIZE_MAX, &input, &error) && input.length;
	double started = cpu_ms();
	struct rusage usage;

	if (!is_read || !parser->parse(&input)) {
		fprintf(stderr, "parse: %s\n", error.message);
		return 1;
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%f %f\n", cpu_ms() - started, (double)usage.ru_maxrss / 1024);
	return 0;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < COUNT_OF(parsers); i++)
		if (text_equal(argv[1], parsers[i].kind))
			return measure(&parsers[i], argv[2]);
	fputs("usage: parse KIND FILE\n", stderr);
	return 2;
}
