#include "host/backend/container/engine.h"

#include <string.h>

#include "host/plan/hosted/guest.h"
#include "lib/base/text.h"
#include "lib/os/file.h"

#define PODMAN_FACTS                                                                               \
	"{{.Version.Version}}|{{.Host.Kernel}}|{{.Host.CPUs}}|{{.Host.CgroupControllers}}"
#define DOCKER_FACTS "{{.ServerVersion}}|{{.KernelVersion}}|{{.NCPU}}|[{{if .CPUSet}}cpuset{{end}}]"

static bool read_facts(struct engine *engine, struct error *error)
{
	bool is_podman = text_equal(engine->kind, "podman");
	AUTO_FREE char *answer = NULL;
	AUTO_LIST words = {0};
	AUTO_LIST facts = {0};
	uint64_t cpus;

	list_add_many(&words, engine->program, "info", "--format",
		      is_podman ? PODMAN_FACTS : DOCKER_FACTS, NULL);
	if (!run_tool(&words, false, &answer, error))
		return error_set(error, "%s does not answer: %s", engine->program, error->message);
	list_split(&facts, text_trim(answer), "|");
	if (facts.count != 4 || !text_to_u64(facts.items[2], &cpus) || !cpus)
		return error_set(error, "%s does not answer: is its service running?",
				 engine->program);
	engine->version = xstrdup(facts.items[0]);
	engine->kernel = xstrdup(facts.items[1]);
	engine->cpus = (unsigned)cpus;
	engine->pins_cpus = strstr(facts.items[3], "cpuset") != NULL;
	return true;
}

/* By what it says, since a program named docker may be Podman. */
static bool is_installed(struct engine *engine, const char *program, struct error *error)
{
	AUTO_FREE char *answer = NULL;
	AUTO_LIST words = {0};

	list_add_many(&words, program, "--version", NULL);
	if (!run_tool(&words, false, &answer, error))
		return false;
	engine->program = program;
	engine->kind = strcasestr(answer, "podman") ? "podman" : "docker";
	return true;
}

bool engine_find(struct engine *engine, const char *program, struct error *error)
{
	static const char *const usual[] = {"podman", "docker"};

	*engine = (struct engine){0};
	if (program)
		return is_installed(engine, program, error) && read_facts(engine, error);
	error_format(error,
		     "neither podman nor docker is installed; try: sudo apt-get install podman");
	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		struct error absence;

		if (is_installed(engine, usual[i], &absence) && read_facts(engine, error))
			return true;
	}
	return false;
}

/* "Loaded image: NAME", with "image(s)" or "image ID" in some releases. */
static char *loaded_name(char *answer, struct error *error)
{
	for (const char *line; (line = text_next_line(&answer));)
		if (text_after(line, "Loaded image") && strstr(line, ": "))
			return xstrdup(strstr(line, ": ") + 2);
	error_format(error, "it named no image");
	return NULL;
}

char *engine_add_image(const struct engine *engine, const char *path, const char *tag,
		       struct error *error)
{
	bool is_oci = text_ends_with(path, ".oci.tar");
	/* An absolute path is never taken for an address to download from. */
	AUTO_FREE char *absolute = os_absolute_path(path);
	AUTO_FREE char *answer = NULL;
	AUTO_LIST words = {0};
	char *name = NULL;

	if (is_oci)
		list_add_many(&words, engine->program, "load", "--input", absolute, NULL);
	else
		list_add_many(&words, engine->program, "import", absolute, tag, NULL);
	if (run_tool(&words, false, &answer, error))
		name = is_oci ? loaded_name(answer, error) : xstrdup(tag);
	if (!name)
		error_format(error, "--image %s: %s cannot take it: %s", path, engine->program,
			     error->message);
	return name;
}

static bool remove_if_present(const struct engine *engine, const char *noun, const char *name,
			      struct error *error)
{
	AUTO_LIST inspect = {0};
	AUTO_LIST remove = {0};
	struct error absence;

	list_add_many(&inspect, engine->program, noun, "inspect", name, NULL);
	list_add_many(&remove, engine->program, noun, "rm", "--force", name, NULL);
	/* It may also go by itself between the two. */
	if (!run_tool(&inspect, true, NULL, &absence) || run_tool(&remove, true, NULL, error) ||
	    !run_tool(&inspect, true, NULL, &absence))
		return true;
	return error_set(error, "the %s %s is left behind: %s", noun, name, error->message);
}

bool engine_remove_container(const struct engine *engine, const char *name, struct error *error)
{
	return remove_if_present(engine, "container", name, error);
}

bool engine_remove_image(const struct engine *engine, const char *tag, struct error *error)
{
	return remove_if_present(engine, "image", tag, error);
}

void engine_free(struct engine *engine)
{
	free(engine->version);
	free(engine->kernel);
}
