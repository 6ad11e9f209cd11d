#include "host/compare/sources.h"

#include <string.h>

#include "host/compare/comparison.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "lib/result/reader.h"

struct contents {
	struct string_list results;
	struct string_list dirs;
};

static void contents_free(struct contents *contents)
{
	list_free(&contents->results);
	list_free(&contents->dirs);
}

#define AUTO_CONTENTS __attribute__((cleanup(contents_free))) struct contents

static bool list_contents(const char *dir, struct contents *contents, struct error *error)
{
	AUTO_LIST names = {0};

	if (!os_list_dir(dir, &names, error))
		return false;
	for (size_t i = 0; i < names.count; i++) {
		const char *extension = strrchr(names.items[i], '.');
		AUTO_FREE char *path = path_join(dir, names.items[i]);

		if (names.items[i][0] == '.')
			continue;
		if (os_path_kind(path) == PATH_DIR)
			list_add(&contents->dirs, path);
		else if (extension && text_equal_nocase(extension, ".json"))
			list_add(&contents->results, path);
	}
	return true;
}

/* Adds the path itself, or the directories in it that hold results. */
static bool expand(const char *path, struct string_list *found, struct error *error)
{
	AUTO_CONTENTS contents = {0};
	bool is_dir = os_path_kind(path) == PATH_DIR;
	size_t before = found->count;

	if (is_dir && !list_contents(path, &contents, error))
		return false;
	if (!is_dir || contents.results.count) {
		list_add(found, path);
		return true;
	}
	for (size_t i = 0; i < contents.dirs.count; i++) {
		AUTO_CONTENTS inner = {0};

		if (list_contents(contents.dirs.items[i], &inner, NULL) && inner.results.count)
			list_add(found, contents.dirs.items[i]);
	}
	return found->count > before ||
	       error_set(error,
			 "%s: holds no result (*.json), and nor does any directory directly in it",
			 path);
}

static bool expand_all(const struct string_list *paths, struct string_list *found,
		       struct error *error)
{
	for (size_t i = 0; i < paths->count; i++) {
		if (!expand(paths->items[i], found, error))
			return false;
		if (paths->count > 1 && found->count > i + 1)
			return error_set(error,
					 "%s: holds several variants, such as %s and %s: name one, "
					 "or give this directory alone",
					 paths->items[i], found->items[i], found->items[i + 1]);
	}
	return found->count <= COMPARED_VARIANT_LIMIT ||
	       error_set(error, "there are more than the limit of %u variants",
			 COMPARED_VARIANT_LIMIT);
}

static bool load_file(struct compared_variant *variant, const char *path, struct error *error)
{
	struct result *result = result_load(path, error);
	bool added = result && (variant_add(variant, result, error) ||
				error_set(error, "%s: %s", path, error->message));

	result_free(result);
	return added;
}

static bool load_variant(struct compared_variant *variant, const char *path, struct error *error)
{
	AUTO_CONTENTS contents = {0};

	if (os_path_kind(path) != PATH_DIR)
		list_add(&contents.results, path);
	else if (!list_contents(path, &contents, error))
		return false;
	if (!contents.results.count)
		return error_set(error, "%s: holds no result (*.json)", path);
	if (contents.results.count > VARIANT_RESULT_LIMIT)
		return error_set(error, "%s: holds more than the limit of %u results", path,
				 VARIANT_RESULT_LIMIT);
	for (size_t i = 0; i < contents.results.count; i++)
		if (!load_file(variant, contents.results.items[i], error))
			return false;
	variant_finish(variant);
	return true;
}

/* The part of the path `skipped` places from its end, without ".json". */
static char *part_of_path(const char *path, size_t skipped)
{
	AUTO_FREE char *absolute = os_absolute_path(path);
	AUTO_FREE char *anonymous = without_user_names(absolute);
	AUTO_LIST parts = {0};

	list_split(&parts, anonymous, os_path_separators);
	for (size_t i = parts.count; i-- > 0;) {
		const char *part = parts.items[i];

		if (!text_equal(part, ".") && !skipped--)
			return xstrndup(part, strlen(part) - (text_ends_with(part, ".json")
								      ? strlen(".json")
								      : 0));
	}
	return xstrdup("");
}

enum naming {
	BY_LABEL,
	BY_OWN_NAME,
	BY_PARENT,
	BY_GRANDPARENT,
	BY_POSITION,
};

static char *name_for(const struct compared_variant *variant, const char *path, size_t position,
		      enum naming rule)
{
	if (rule == BY_LABEL)
		return xstrdup(variant->labels.count == 1 ? variant->labels.items[0] : "");
	if (rule != BY_POSITION)
		return part_of_path(path, (size_t)(rule - BY_OWN_NAME));

	AUTO_FREE char *own = part_of_path(path, 0);

	return xformat("%s#%u", own, (unsigned)position + 1);
}

/* By the first rule that tells all the variants apart. */
static void name_variants(struct sources *variants, const struct string_list *paths)
{
	for (enum naming rule = BY_LABEL; rule <= BY_POSITION; rule++) {
		AUTO_LIST names = {0};

		for (size_t i = 0; i < paths->count; i++) {
			struct compared_variant *variant = &variants->items[i];

			free(variant->name);
			variant->name = name_for(variant, paths->items[i], i, rule);
			if (*variant->name && !list_contains(&names, variant->name))
				list_add(&names, variant->name);
		}
		if (names.count == variants->count)
			return;
	}
}

/* Where the variant's plan named it among its variants; 0 if it did not. */
static size_t place_in_plan(const struct compared_variant *variant)
{
	AUTO_FREE char *quoted = text_shell_quote(variant->labels.items[0]);
	AUTO_FREE char *command =
		xformat("%s ", variant->commands.count ? variant->commands.items[0] : "");
	AUTO_FREE char *joined = xformat("--variant=%s", variant->labels.items[0]);
	AUTO_FREE char *quoted_joined = text_shell_quote(joined);
	AUTO_FREE char *first_form = xformat(" --variant %s ", quoted);
	AUTO_FREE char *second_form = xformat(" %s ", quoted_joined);
	const char *found = strstr(command, first_form);

	found = found ? found : strstr(command, second_form);
	return found ? (size_t)(found - command) : 0;
}

static bool comes_before(const struct compared_variant *variant,
			 const struct compared_variant *rival)
{
	size_t place = place_in_plan(variant);
	size_t rivals_place = place_in_plan(rival);

	if (place && rivals_place && list_contains(&rival->commands, variant->commands.items[0]))
		return place < rivals_place;
	return strcmp(variant->boots[0].started, rival->boots[0].started) < 0;
}

static void put_in_order(struct sources *variants)
{
	for (size_t sorted = 1; sorted < variants->count; sorted++) {
		struct compared_variant variant = variants->items[sorted];
		size_t at = sorted;

		for (; at > 0 && comes_before(&variant, &variants->items[at - 1]); at--)
			variants->items[at] = variants->items[at - 1];
		variants->items[at] = variant;
	}
}

bool sources_load(struct sources *variants, const struct string_list *paths, struct error *error)
{
	AUTO_LIST found = {0};

	if (!expand_all(paths, &found, error))
		return false;
	variants->items = xcalloc(found.count + 1, sizeof(*variants->items));
	for (size_t i = 0; i < found.count; i++)
		if (!load_variant(&variants->items[variants->count++], found.items[i], error))
			return false;
	name_variants(variants, &found);
	if (paths->count == 1)
		put_in_order(variants);
	return true;
}

void sources_free(struct sources *variants)
{
	for (size_t i = 0; i < variants->count; i++)
		compared_variant_free(&variants->items[i]);
	free(variants->items);
}
