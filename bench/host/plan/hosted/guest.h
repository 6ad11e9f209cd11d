/* One run of the suite in a guest that shares a host's kernel: a sandbox or a container. */
#pragma once

#include "host/plan/backend.h"
#include "host/wslconfig/compose.h"
#include "lib/os/process.h"

/* Each case has a deadline of its own, so this one only ends a guest that is stuck for good. */
#define GUEST_DEADLINE_SECONDS (4 * 3600.0)
/* After SIGTERM, for the suite to remove its files and write a partial result. */
#define GUEST_GRACE_SECONDS 30.0

struct guest {
	char *exchange; /* the directory that carries workload files in and the result out */
	/* The directories to bind, pair by pair. */
	struct string_list host_paths;
	struct string_list guest_paths;
	struct string_list init_arguments;
};

/* Checks what each variant asks for: its settings, which must be `honoured`, and its directories.
 */
bool guest_check_plan(const struct plan *plan, const char *honoured, unsigned cpus_available,
		      struct error *error);
/* For a variant that guest_check_plan has passed. */
struct resources guest_resources(const struct variant *variant);
double guest_deadline(const struct plan *plan);

/* Makes its directories in `workspace`. The caller frees the guest, after a failure too. */
bool guest_prepare(struct guest *guest, const struct variant *variant, const char *workspace,
		   struct error *error);
/* An on_output for the guest's process. */
void guest_show_progress(void *context, enum process_stream stream, const char *bytes,
			 size_t length);
/* Fetches the result, and judges it with how the launch ended. */
enum boot_end guest_collect(const struct guest *guest, const struct process_outcome *outcome,
			    struct boot *boot);
void guest_free(struct guest *guest);

#define AUTO_GUEST __attribute__((cleanup(guest_free))) struct guest

/* The guest cannot see which machine it is on. */
void copy_machine_id(struct result *result);

/* Runs a tool that is expected to end soon. If it fails, the error is what it said. */
bool run_tool(const struct string_list *words, bool uninterruptible, char **output,
	      struct error *error);
