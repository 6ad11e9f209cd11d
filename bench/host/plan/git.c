#include "host/plan/git.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/process.h"

#define NAME_DIGITS 12
/* In a hook these name the user's repository, and a checkout would overwrite their work. */
#define FORGET_REPOSITORY "unset $(git rev-parse --local-env-vars) && "

char *git_describe(const struct git_history *git, const char *revision, const char *format,
		   struct error *error)
{
	AUTO_FREE char *commit = xformat("%s^{commit}", revision);
	AUTO_FREE char *option = xformat("--format=%s", format);
	AUTO_FREE char *output = NULL;

	if (!tool_call(&output, error, "git", "-C", git->dir, "rev-list", "--max-count=1", option,
		       "--end-of-options", commit, "--", NULL))
		return NULL;
	/* The first line is rev-list's own. */
	return xstrdup(text_trim(output + strcspn(output, "\n")));
}

static bool between(void *state, const struct string_list *good, const char *bad,
		    struct string_list *names, struct error *error)
{
	const struct git_history *git = state;
	AUTO_FREE char *output = NULL;
	AUTO_LIST words = {0};

	list_add_many(&words, "git", "-C", git->dir, "rev-list", "--bisect-all", bad, "--not",
		      NULL);
	list_extend(&words, good);
	list_add(&words, "--");
	if (!tool_call_words(&words, false, &output, error))
		return false;
	for (char *rest = output, *line; (line = text_next_line(&rest));)
		if (*line && strncmp(line, bad, NAME_DIGITS) != 0)
			list_addf(names, "%.*s", NAME_DIGITS, line);
	return true;
}

char *git_name(const struct git_history *git, const char *revision, struct error *error)
{
	AUTO_FREE char *commit = git_describe(git, revision, "%H", error);

	return commit ? xstrndup(commit, NAME_DIGITS) : NULL;
}

static char *parent(void *state, const char *name)
{
	AUTO_FREE char *revision = xformat("%s^", name);

	return git_name(state, revision, &(struct error){0});
}

/* The paths are explicit, so that git never looks upward for a repository around --out. */
static bool check_out(const struct git_history *git, const char *clone, const char *commit,
		      struct error *error)
{
	return tool_script(error, clone,
			   FORGET_REPOSITORY "{ [ -e \"$2/.git\" ] || git clone --quiet --shared "
					     "--no-checkout -- \"$1\" \"$2\"; } && "
					     "git --git-dir=\"$2/.git\" --work-tree=\"$2\" "
					     "checkout --quiet --force --detach \"$3\"",
			   git->dir, clone, commit, NULL);
}

static bool run_build(const struct git_history *git, const char *clone, struct error *error)
{
	AUTO_OUTCOME outcome = {0};
	AUTO_LIST words = {0};

	list_add_many(&words, "sh", "-c", FORGET_REPOSITORY "cd \"$1\" && exec sh -c \"$2\" >&2",
		      "sh", clone, git->build, NULL);
	return os_run(&(struct process){.arguments = words.items,
					.share_errors = true,
					.grace_seconds = 5},
		      &outcome, error) &&
	       ((outcome.end == PROCESS_EXITED && !outcome.status) ||
		error_set(error, "the build ended with status %d", outcome.status));
}

/* By a rename, so that an interruption leaves no half of a kernel. */
static bool keep_products(const struct git_history *git, const char *clone, const char *kept,
			  struct error *error)
{
	return tool_script(
		error, "after the build",
		"cd \"$1\" && rm -rf \"$2.part\" && mkdir \"$2.part\" && kernel=$3 && tree=. && "
		"if [ -d \"$3\" ]; then tree=$3 kernel=$3/arch/x86/boot/bzImage; "
		"[ -e \"$kernel\" ] || kernel=$3/arch/arm64/boot/Image; fi && "
		"{ [ -f \"$kernel\" ] || ! echo \"$3 holds no kernel; name it with --kernel\" >&2; "
		"} && "
		"cp -- \"$kernel\" \"$2.part/vmlinuz\" && "
		"{ [ ! -f \"$tree/.config\" ] || cp -- \"$tree/.config\" \"$2.part/config\"; } && "
		"{ [ -z \"$4\" ] || cp -RH -- \"$4\" \"$2.part/modules\"; } && mv \"$2.part\" "
		"\"$2\"",
		clone, kept, git->kernel ? git->kernel : ".", git->modules ? git->modules : "",
		NULL);
}

static const char *remember(struct git_history *git, const char *text, const char *suffix)
{
	list_addf(&git->texts, "%s%s", text, suffix);
	return git->texts.items[git->texts.count - 1];
}

bool git_make_variant(struct git_history *git, const char *name, struct error *error)
{
	AUTO_FREE char *recipe = xformat("%s\n%s\n%s", git->build, git->kernel ? git->kernel : "",
					 git->modules ? git->modules : "");
	AUTO_FREE char *commit = git_describe(git, name, "%H", error);

	if (!commit || !os_make_dirs(git->out, error))
		return false;

	AUTO_FREE char *out = os_absolute_path(git->out);
	AUTO_FREE char *clone = path_join(out, ".bisect/clone");
	AUTO_FREE char *kept =
		xformat("%s/.bisect/%s-%.8s", out, name, hash_bytes(recipe, strlen(recipe)).hex);

	if (os_path_kind(kept) != PATH_DIR) {
		log_note("Building %s in %s", name, clone);
		if (!check_out(git, clone, commit, error) || !run_build(git, clone, error) ||
		    !keep_products(git, clone, kept, error))
			return false;
	}

	struct variant *variant = git->new_variant(git->context, remember(git, name, ""));

	variant->commit = remember(git, commit, "");
	variant->kernel = remember(git, kept, "/vmlinuz");
	variant->modules = git->modules ? remember(git, kept, "/modules") : NULL;
	return true;
}

static bool add(void *state, struct runner *runner, const char *name, struct error *error)
{
	if (runner_plan(runner)->variant_count == VARIANT_LIMIT)
		return error_set(error, "the limit is %u variants; the same command goes on",
				 VARIANT_LIMIT);
	return git_make_variant(state, name, error) && runner_add_variant(runner, error);
}

struct history git_history_of(struct git_history *git)
{
	return (struct history){between, parent, add, git};
}
