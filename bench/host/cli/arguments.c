#include "host/cli/arguments.h"

#include <inttypes.h>
#include <stdio.h>

#include "host/cli/command.h"
#include "lib/base/text.h"
#include "lib/message.h"
#include "lib/os/log.h"

bool arguments_remain(struct arguments *arguments)
{
	if (take_flag(arguments, "--help") || take_flag(arguments, "-h")) {
		fputs(arguments->command->help, stdout);
		exit(EXIT_DONE);
	}
	if (take_flag(arguments, "--"))
		arguments->only_operands = true;
	return *arguments->next != NULL;
}

bool take_flag(struct arguments *arguments, const char *name)
{
	if (arguments->only_operands || !text_equal(*arguments->next, name))
		return false;
	arguments->next++;
	return true;
}

bool take_value(struct arguments *arguments, const char *name, const char **value)
{
	if (arguments->only_operands || !*arguments->next)
		return false;

	const char *rest = text_after(*arguments->next, name);

	if (!rest || (*rest && *rest != '='))
		return false;
	*value = *rest ? rest + 1 : *++arguments->next;
	if (!*value)
		usage_error(arguments, "%s needs a value", name);
	arguments->next++;
	return true;
}

bool take_number(struct arguments *arguments, const char *name, uint64_t least, uint64_t most,
		 uint64_t *value)
{
	const char *text;

	if (!take_value(arguments, name, &text))
		return false;
	if (!text_to_u64(text, value) || *value < least || *value > most)
		usage_error(arguments,
			    "%s %s: it takes a whole number from %" PRIu64 " to %" PRIu64, name,
			    text, least, most);
	return true;
}

bool take_choice(struct arguments *arguments, const char *name, const char *choices, int *index)
{
	AUTO_LIST words = {0};
	const char *text;

	if (!take_value(arguments, name, &text))
		return false;
	list_split(&words, choices, "|");
	for (*index = 0; (size_t)*index < words.count; ++*index)
		if (text_equal_nocase(text, words.items[*index]))
			return true;
	usage_error(arguments, "%s %s: it takes %s", name, text, choices);
}

bool take_operand(struct arguments *arguments, const char **operand)
{
	const char *text = *arguments->next;

	if (!text || (!arguments->only_operands && text[0] == '-' && text[1]))
		return false;
	*operand = *arguments->next++;
	return true;
}

bool take_request_option(struct arguments *arguments, struct request *request)
{
	struct error error;
	const char *value;
	int choice;

	if (take_choice(arguments, "--profile", "full|quick", &choice)) {
		request->profile = (enum profile)choice;
	} else if (take_value(arguments, "--filter", &value)) {
		list_add(&request->filters, value);
	} else if (take_value(arguments, "--workload", &value)) {
		list_add(&request->workload_files, value);
	} else if (take_value(arguments, "--dir", &value)) {
		if (!request_add_dir(request, value, &error))
			usage_error(arguments, "--dir %s: %s", value, error.message);
	} else if (take_flag(arguments, "--trace")) {
		request->trace = true;
	} else {
		return false;
	}
	return true;
}

void reject_argument(const struct arguments *arguments)
{
	const char *text = *arguments->next;

	usage_error(arguments, "%s: %s", text[0] == '-' ? "unknown option" : "unexpected argument",
		    text);
}
