#include "lib/request/request.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/unicode.h"

#define LABEL_BYTE_LIMIT 40U
#define DIR_LIMIT 16U

const char *profile_name(enum profile profile)
{
	return profile == PROFILE_QUICK ? "quick" : "full";
}

bool request_add_dir(struct request *request, const char *text, struct error *error)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text || !equals[1])
		return error_set(error, "--dir %s: write it as LABEL=PATH", text);

	AUTO_FREE char *label = xstrndup(text, (size_t)(equals - text));
	AUTO_FREE char *printable = utf8_printable(label);

	/* A label ends a metric's name, where these characters have a meaning. */
	if (strlen(label) > LABEL_BYTE_LIMIT || strpbrk(label, "/*?") ||
	    !text_equal(label, printable))
		return error_set(error,
				 "--dir %s: a label is up to %u bytes of text without /, * or ?",
				 text, LABEL_BYTE_LIMIT);
	if (request_dir(request, label))
		return error_set(error, "--dir %s: the label %s is given twice", text, label);
	if (request->dir_labels.count == DIR_LIMIT)
		return error_set(error, "--dir %s: the limit is %u directories", text, DIR_LIMIT);
	list_add(&request->dir_labels, label);
	list_add(&request->dir_paths, equals + 1);
	return true;
}

const char *request_dir(const struct request *request, const char *label)
{
	for (size_t i = 0; i < request->dir_labels.count; i++)
		if (text_equal(request->dir_labels.items[i], label))
			return request->dir_paths.items[i];
	return NULL;
}

bool request_selects(const struct request *request, const char *metric_name)
{
	for (size_t i = 0; i < request->filters.count; i++)
		if (text_matches(request->filters.items[i], metric_name))
			return true;
	return request->filters.count == 0;
}

void request_to_arguments(const struct request *request, struct string_list *arguments)
{
	list_add_many(arguments, "--profile", profile_name(request->profile), NULL);
	for (size_t i = 0; i < request->filters.count; i++)
		list_add_many(arguments, "--filter", request->filters.items[i], NULL);
	if (request->trace)
		list_add(arguments, "--trace");
}

void request_free(struct request *request)
{
	list_free(&request->filters);
	list_free(&request->dir_labels);
	list_free(&request->dir_paths);
	list_free(&request->workload_files);
}
