#include "host/plan/backend.h"

#include "lib/base/text.h"

static struct backend *backends;

void backend_register(struct backend *backend)
{
	backend->next = backends;
	backends = backend;
}

const struct backend *backend_find(const char *name, struct error *error)
{
	AUTO_LIST names = {0};

	for (const struct backend *backend = backends; backend; backend = backend->next) {
		if (text_equal_nocase(name, backend->name))
			return backend;
		list_add(&names, backend->name);
	}
	list_sort(&names);

	AUTO_FREE char *choices = list_join(&names, "|");

	error_format(error, "--on %s: on this system it takes %s", name, choices);
	return NULL;
}

bool backend_takes(const struct backend *backend, const char *option)
{
	AUTO_LIST options = {0};

	list_split(&options, backend->options ? backend->options : "", " ");
	return list_contains(&options, option);
}
