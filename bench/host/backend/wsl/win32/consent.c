#include "host/backend/wsl/win32/consent.h"

#include <string.h>

#include "host/backend/wsl/win32/wsl_exe.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

/* `busy` gets those that WSL is installing, converting or exporting. */
static bool look(const struct string_list *own, struct string_list *running,
		 struct string_list *busy, struct error *error)
{
	AUTO_DISTRIBUTIONS all = {0};

	if (!wsl_read_distributions(&all, error))
		return false;
	for (size_t i = 0; i < all.count; i++) {
		const struct distribution *other = &all.items[i];

		if (text_equal(other->state, "Stopped") || list_contains(own, other->name))
			continue;
		list_add(running, other->name);
		if (!text_equal(other->state, "Running"))
			list_addf(busy, "%s (%s)", other->name, other->state);
	}
	return true;
}

bool list_other_running(const struct string_list *own, struct string_list *running,
			struct error *error)
{
	AUTO_LIST busy = {0};

	return look(own, running, &busy, error);
}

static bool ask(const char *names)
{
	AUTO_FREE char *printable = utf8_printable(names);
	char line[256] = "";

	/* A key pressed during a long boot is no answer to this. */
	host_discard_typed_input();
	log_progress_end();
	fflush(stdout);
	fprintf(stderr,
		"guestbench must shut WSL down. That stops %s, and all that runs there.\n"
		"Go on? [y/N] ",
		printable);
	fflush(stderr);
	if (!fgets(line, sizeof(line), stdin) || os_interruption())
		return false;

	const char *answer = text_trim(line);

	return text_equal_nocase(answer, "y") || text_equal_nocase(answer, "yes");
}

static bool covers(const struct consent *consent, const struct string_list *running)
{
	for (size_t i = 0; i < running->count; i++)
		if (!consent->always && !list_contains(&consent->given_for, running->items[i]))
			return false;
	return true;
}

bool consent_obtain(struct consent *consent, const struct string_list *own,
		    struct string_list *running, struct error *error)
{
	/* An answer takes time, so look again after each. */
	for (;; list_free(running)) {
		AUTO_LIST busy = {0};

		if (!look(own, running, &busy, error))
			return false;

		AUTO_FREE char *names = list_join(busy.count ? &busy : running, ", ");

		if (busy.count)
			return error_set(error,
					 "a shutdown now could damage %s. Wait until WSL has "
					 "finished with it",
					 names);
		if (covers(consent, running))
			return true;
		if (consent->refused || os_interruption())
			return error_set(error, "a shutdown would stop %s", names);
		if (!os_is_terminal(stdin) || !os_is_terminal(stderr))
			return error_set(
				error,
				"a shutdown would stop %s, and there is no terminal to ask "
				"on. Stop what runs there, or add --yes",
				names);
		consent->refused = !ask(names);
		if (consent->refused)
			return error_set(error, "%s stays running, so WSL was not shut down",
					 names);
		list_extend(&consent->given_for, running);
	}
}
