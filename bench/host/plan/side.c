#include "host/plan/side.h"

#include "host/plan/identity.h"

static bool read_shelf(struct side *side, const struct plan *plan, struct error *error)
{
	/* A plan that only adds a boot need not count the earlier ones. */
	size_t limit = plan->adds_boots ? 1 : SIZE_MAX;

	shelf_free(&side->shelf);
	return shelf_read(&side->shelf, plan->out, side->name, side->plan_id, limit, error);
}

static bool refuse_stranger(const struct side *side, struct error *error)
{
	json_t *parts = plan_field(side->shelf.stranger, "parts");
	AUTO_FREE char *differences = identity_differences(side->parts, parts);
	AUTO_FREE char *cause =
		json_is_object(parts)
			? xformat("belongs to a different plan (it differs in: %s)", differences)
			: xstrdup("was not made by this plan");

	return error_set(error,
			 "%s %s.\nTwo plans never share a directory: give the variant %s another "
			 "name, or use another --out.",
			 side->shelf.stranger_path, cause, side->name);
}

static bool find_shelf(struct side *side, const struct plan *plan, struct error *error)
{
	side->plan_id = identity_of(side->parts);
	side->name = xstrdup(side->variant->name);
	if (!read_shelf(side, plan, error))
		return false;
	if (side->shelf.stranger && plan->unnamed) {
		free(side->name);
		side->name = xformat("%s-%.8s", side->variant->name, side->plan_id);
		if (!read_shelf(side, plan, error))
			return false;
	}
	return !side->shelf.stranger || refuse_stranger(side, error);
}

bool sides_read(struct side *sides, const struct plan *plan, const struct backend *backend,
		void *session, struct error *error)
{
	json_auto_t *hashes = json_object();

	for (size_t i = 0; i < plan->variant_count; i++) {
		const struct variant *variant = &plan->variants[i];
		struct boot_files files = {plan->image, variant->kernel, variant->modules};

		if (backend->name_copies)
			backend->name_copies(session, variant, &files);
		sides[i].variant = variant;
		sides[i].parts = identity_parts(&files, variant, backend->name,
						backend->engine(session, variant), hashes, error);
		if (!sides[i].parts || !find_shelf(&sides[i], plan, error))
			return false;
	}
	return true;
}

void sides_free(struct side *sides, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(sides[i].name);
		free(sides[i].plan_id);
		json_decref(sides[i].parts);
		shelf_free(&sides[i].shelf);
	}
	free(sides);
}
