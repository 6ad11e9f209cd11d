#include "guest/harness/dir.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "guest/harness/isolation.h"
#include "lib/os/file.h"
#include "guest/system/windows_side.h"

#define ROOT_FOLDER "/var/tmp"
#define LOST_FOLDER_SECONDS 1.0

static bool is_in_memory(const struct mount *mount)
{
	return mount && (text_equal(mount->type, "tmpfs") || text_equal(mount->type, "ramfs") ||
			 text_equal(mount->type, "rootfs"));
}

static const char *find_tmpfs(const struct mounts *mounts)
{
	static const char *const usual[] = {"/dev/shm", "/run/shm", "/run", "/tmp"};

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		AUTO_FREE char *resolved = os_absolute_path(usual[i]);

		if (is_in_memory(mounts_find(mounts, resolved)) && access(resolved, W_OK) == 0)
			return usual[i];
	}
	return NULL;
}

static void add(struct folders *folders, const struct request *request, const char *label,
		const char *usual_path, const char *problem)
{
	const char *given = request_folder(request, label);
	const char *path = given ? given : usual_path;

	for (size_t i = 0; i < folders->count; i++)
		if (text_equal(folders->items[i].label, label))
			return;
	if (path || problem)
		folders->items[folders->count++] = (struct folder){
			.label = xstrdup(label),
			.path = path ? xstrdup(path) : NULL,
			.given = given != NULL,
			.problem = path ? NULL : xstrdup(problem),
		};
}

struct folders folders_list(const struct request *request, const char *host_path,
			    const char *host_problem)
{
	struct folders folders = {
		.items = xcalloc(3 + request->folder_labels.count, sizeof(struct folder)),
		.mounts = mounts_read(),
	};
	const struct mount *root = mounts_find(&folders.mounts, ROOT_FOLDER);

	add(&folders, request, "tmpfs", find_tmpfs(&folders.mounts),
	    "no writable tmpfs is mounted");
	add(&folders, request, "root", is_in_memory(root) ? NULL : ROOT_FOLDER,
	    "the root is in memory, not on a disk");
	add(&folders, request, "host", host_path, host_problem);
	for (size_t i = 0; i < request->folder_labels.count; i++)
		add(&folders, request, request->folder_labels.items[i], NULL, NULL);
	return folders;
}

static void set_fact(struct result *result, const struct folder *folder, const char *name,
		     const char *value)
{
	AUTO_FREE char *key = xformat("dir.%s.%s", folder->label, name);
	AUTO_FREE char *anonymous = value ? without_user_names(value) : NULL;

	result_set_fact(result, key, anonymous);
}

static void describe(const struct mounts *mounts, struct folder *folder, struct result *result)
{
	AUTO_FREE char *path = path_parent(folder->scratch.path);
	AUTO_FREE char *on_windows = windows_path(mounts, path);
	const struct mount *mount = mounts_find(mounts, path);

	set_fact(result, folder, "path", path);
	set_fact(result, folder, "windows_path", on_windows);
	if (!mount)
		return;

	AUTO_FREE char *transport = mount_option(mount, "trans");
	AUTO_FREE char *options = mount_lasting_options(mount);

	set_fact(result, folder, "type", mount->type);
	set_fact(result, folder, "transport",
		 text_equal(mount->type, "virtiofs") ? "virtio" : transport);
	set_fact(result, folder, "options", options);
	folder->in_memory = is_in_memory(mount);
}

bool folder_open(const struct folders *folders, struct folder *folder, double deadline_seconds,
		 struct result *result)
{
	unsigned recovered = 0;
	struct error error;

	if (folder->problem || folder->scratch.path)
		return !folder->problem;
	if (!scratch_open(&folder->scratch, folder->path, !folder->given, deadline_seconds,
			  &recovered, &error)) {
		folder->problem =
			folder->given ? xstrdup(error.message) : without_user_names(error.message);
		return false;
	}
	describe(&folders->mounts, folder, result);
	return true;
}

static bool make_and_remove_folder(const void *path, struct error *answer)
{
	AUTO_FREE char *probe = path_join(path, "probe");

	return (mkdir(probe, 0700) == 0 && rmdir(probe) == 0) ||
	       error_set(answer, "mkdir: %s", strerror(errno));
}

void folder_check(struct folder *folder, double deadline_seconds)
{
	struct error answer;

	if (isolate_task(make_and_remove_folder, folder->scratch.path, deadline_seconds, &answer))
		return;
	folder->lost = true;
	folder->problem = xformat("the folder stopped working: %s", answer.message);
}

void folders_close(struct folders *folders, double deadline_seconds, struct result *result)
{
	for (size_t i = 0; i < folders->count; i++) {
		struct folder *folder = &folders->items[i];
		AUTO_FREE char *name =
			xstrdup(folder->scratch.path ? path_name(folder->scratch.path) : "");

		if (!scratch_close(&folder->scratch,
				   folder->lost ? LOST_FOLDER_SECONDS : deadline_seconds))
			result_warn(result,
				    "%s could not be removed from the folder %s; the next run "
				    "there clears it",
				    name, folder->label);
		free(folder->label);
		free(folder->path);
		free(folder->problem);
	}
	free(folders->items);
	mounts_free(&folders->mounts);
}
