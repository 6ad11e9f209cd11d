#include "guest/workload/variables.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "guest/system/image.h"
#include "lib/base/buffer.h"

/* The most that Linux passes to a program in one variable. A longer one fails the step. */
#define VARIABLE_BYTE_LIMIT (128U << 10)

static char **find(const struct string_list *variables, const char *name, size_t length)
{
	for (size_t i = 0; i < variables->count; i++)
		if (!strncmp(variables->items[i], name, length) &&
		    variables->items[i][length] == '=')
			return &variables->items[i];
	return NULL;
}

/* Takes over `assignment`. */
static void assign(struct string_list *variables, char *assignment)
{
	char **earlier = find(variables, assignment, strcspn(assignment, "="));

	if (earlier) {
		free(*earlier);
		*earlier = assignment;
	} else {
		list_add(variables, assignment);
		free(assignment);
	}
}

/* Adds what the $ at `text` stands for, and returns the text after it. */
static const char *add_reference(struct buffer *expanded, const struct string_list *variables,
				 const char *text)
{
	bool braced = text[1] == '{';
	const char *name = text + 1 + braced;
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;
	if (!length || (braced && name[length] != '}')) {
		buffer_add_char(expanded, '$');
		return text + 1 + (text[1] == '$');
	}

	char **variable = find(variables, name, length);

	if (variable)
		buffer_add(expanded, *variable + length + 1);
	return name + length + braced;
}

static char *expand(const struct string_list *variables, const char *text)
{
	struct buffer expanded = {0};

	while (*text && expanded.length <= VARIABLE_BYTE_LIMIT) {
		if (*text == '$')
			text = add_reference(&expanded, variables, text);
		else
			buffer_add_char(&expanded, *text++);
	}
	return buffer_take(&expanded);
}

void variables_build(const struct definition *definition, const char *work_dir,
		     const char *temporary_dir, unsigned cpu_count, struct string_list *variables)
{
	/* Each back end hands down other variables; WSL's PATH even leads to the Windows side. */
	if (image_is_current_root()) {
		list_add_many(variables, "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
			      "LC_ALL=C", "TZ=UTC", NULL);
		list_addf(variables, "HOME=%s", temporary_dir);
	} else {
		for (char **inherited = environ; *inherited; inherited++)
			list_add(variables, *inherited);
	}
	assign(variables, xformat("PWD=%s", work_dir));
	assign(variables, xformat("TMPDIR=%s", temporary_dir));
	assign(variables, xformat("CPUS=%u", cpu_count));
	for (size_t i = 0; i < definition->environment.count; i++)
		assign(variables, expand(variables, definition->environment.items[i]));
}
