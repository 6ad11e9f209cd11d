#include "host/backend/wsl/win32/setup.h"

#include <string.h>

#include "host/backend/wsl/win32/places.h"
#include "host/backend/wsl/win32/share_cases.h"
#include "host/wslconfig/compose.h"
#include "host/wslconfig/config.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"

static bool check_wsl1(const struct variant *variant, struct error *error)
{
	if (variant->kernel || variant->modules || *variant->cmdline)
		return error_set(error,
				 "WSL1 has no Linux kernel, so --kernel, --modules and "
				 "--cmdline do nothing there. Give them to the other variants");
	if (variant->settings.count)
		log_warning("variant %s: WSL1 has no VM, so --set does not apply to it",
			    variant->name);
	return true;
}

static bool name_copies(struct setup *setup, const char *staging, size_t number,
			struct error *error)
{
	const struct variant *variant = setup->variant;

	if (variant->modules && !variant->kernel)
		return error_set(error, "WSL takes --modules only with --kernel");
	if (variant->modules && os_path_kind(variant->modules) != PATH_FILE)
		return error_set(error, "%s: WSL takes modules as one .vhdx or .vhd file",
				 variant->modules);
	/* Hyper-V tells the two formats by the ending. */
	if (variant->modules)
		setup->modules = xformat(
			"%s\\modules-%zu.%s", staging, number,
			text_equal_nocase(strrchr(variant->modules, '.'), ".vhd") ? "vhd" : "vhdx");
	if (!variant->kernel)
		return true;
	setup->kernel = xformat("%s\\kernel-%zu", staging, number);
	setup->wanted.kernel = &setup->banner;
	return kernel_banner_load(variant->kernel, &setup->banner, error);
}

static bool compose_config(struct setup *setup, struct error *error)
{
	const struct variant *variant = setup->variant;
	const struct wslconfig_changes changes = {setup->kernel, setup->modules, variant->cmdline,
						  &variant->settings};
	struct resources resources;
	AUTO_WSLCONFIG config = {0};

	setup->config_text = wslconfig_compose(&changes, error);
	if (!setup->config_text ||
	    !wslconfig_resources(&variant->settings, NULL, &resources, error))
		return false;
	wslconfig_parse(setup->config_text, strlen(setup->config_text), &config);
	setup->wanted.virtiofs = wslconfig_flag(&config, "wsl2.virtiofs", false);
	setup->wanted.cpus = resources.cpus;
	setup->wanted.memory_bytes = resources.memory_bytes;
	list_addf(&setup->suite_command, "--expect-cpus=%u", resources.cpus);
	list_addf(&setup->suite_command, "--expect-memory=%llu",
		  (unsigned long long)resources.memory_bytes);
	return true;
}

/* Adds `option` and "PREFIX" + the guest's name for a Windows path. */
static bool add_path(struct setup *setup, const char *option, const char *prefix, const char *path,
		     struct error *error)
{
	AUTO_FREE char *guest_path = places_guest_path(option, path, error);
	char *drives = setup->wanted.drives;

	if (!guest_path)
		return false;

	char letter = guest_path[strlen("/mnt/")];

	if (!strchr(drives, letter))
		drives[strlen(drives)] = letter;
	list_add(&setup->suite_command, option);
	list_addf(&setup->suite_command, "%s%s", prefix, guest_path);
	return true;
}

static bool add_dir(struct setup *setup, const char *label, const char *path, struct error *error)
{
	AUTO_FREE char *prefix = xformat("%s=", label);

	if (text_equal(label, SHARE_LABEL))
		return error_set(error, "--dir %s: that label is guestbench's own", label);
	/* One slash first is a path of the guest's own, such as /run. */
	if (path[0] == '/' && path[1] != '/') {
		list_add(&setup->suite_command, "--dir");
		list_addf(&setup->suite_command, "%s%s", prefix, path);
		return true;
	}
	return add_path(setup, "--dir", prefix, path, error) &&
	       (os_path_kind(path) == PATH_DIR ||
		error_set(error, "--dir %s%s: there is no such directory", prefix, path));
}

static bool add_paths(struct setup *setup, const char *staging, struct error *error)
{
	const struct request *request = &setup->variant->request;
	AUTO_FREE char *results = path_join(staging, STAGED_RESULTS);
	AUTO_FREE char *host = path_join(staging, STAGED_HOST_DIR);
	bool added =
		add_path(setup, "--out", "", results, error) &&
		(request_dir(request, "host") || add_path(setup, "--dir", "host=", host, error));

	for (size_t i = 0; added && i < request->dir_labels.count; i++)
		added = add_dir(setup, request->dir_labels.items[i], request->dir_paths.items[i],
				error);
	for (size_t i = 0; added && i < request->workload_files.count; i++)
		added = add_path(setup, "--workload", "", request->workload_files.items[i], error);
	return added;
}

/* The guest refuses a filter that matches none of its own metrics, and must run something. */
static void add_request(struct setup *setup)
{
	const struct request *request = &setup->variant->request;
	struct request for_guest = {.profile = request->profile, .trace = request->trace};

	for (size_t i = 0; i < request->filters.count; i++) {
		const char *filter = request->filters.items[i];

		if (!text_after(filter, "boot/") && !text_ends_with(filter, SHARE_LABEL))
			list_add(&for_guest.filters, filter);
	}
	if (request->filters.count && !for_guest.filters.count)
		list_add(&for_guest.filters, "control/*");
	request_to_arguments(&for_guest, &setup->suite_command);
	request_free(&for_guest);
}

bool setup_make(struct setup *setup, const struct variant *variant, const char *staging,
		size_t number, struct error *error)
{
	*setup = (struct setup){.variant = variant,
				.wanted = {.wsl_version = variant->wsl_version,
					   .cmdline = variant->cmdline,
					   .settings = &variant->settings}};
	list_add_many(&setup->suite_command, "/sbin/init", "--format", "json", NULL);
	list_addf(&setup->suite_command, "--label=%s", variant->name);
	add_request(setup);
	if (!add_paths(setup, staging, error))
		return false;
	if (variant->wsl_version == 1)
		return check_wsl1(variant, error);
	return name_copies(setup, staging, number, error) && compose_config(setup, error);
}

void setup_free(struct setup *setup)
{
	free(setup->kernel);
	free(setup->modules);
	free(setup->config_text);
	list_free(&setup->suite_command);
}
