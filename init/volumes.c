#include "volumes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "label.h"
#include "lib/message.h"
#include "say.h"
#include "util.h"

/* The columns of a line, between tabs. Any further words are the arguments. */
enum {
	SOURCE,
	TARGET,
	TYPE,
	OPTIONS,
	WAIT_SECONDS,
	FIRST_ARGUMENT,
	WORD_LIMIT = 16
};

/* Disks appear some time after their drivers, those on USB seconds later. */
static bool await_label(const char *label, const char *type, int64_t deadline_ms,
			struct device *device)
{
	unsigned found;

	while ((found = label_find(label, type, device)) == 0 && now_ms() < deadline_ms)
		pause_briefly();
	if (found == 0)
		say("no ", type, " volume is labelled ", label, NULL);
	if (found > 1)
		say("several ", type, " volumes are labelled ", label, ", so none is used", NULL);
	return found == 1;
}

static bool mount_volume(char *const *words, int64_t started_ms)
{
	static const char by_label[] = "LABEL=";
	int64_t deadline_ms = started_ms + 1000L * atoi(words[WAIT_SECONDS]);
	const char *options = strcmp(words[OPTIONS], "-") == 0 ? NULL : words[OPTIONS];
	const char *source = words[SOURCE];
	struct device device;

	if (strncmp(source, by_label, strlen(by_label)) == 0) {
		if (!await_label(source + strlen(by_label), words[TYPE], deadline_ms, &device))
			return false;
		source = device.path;
	}
	mkdir(words[TARGET], 0755);
	if (mount(source, words[TARGET], words[TYPE], 0, options) == 0)
		return true;
	say_failure("mount", words[TARGET]);
	return false;
}

void volumes_mount(struct command *command)
{
	static char table[16384];
	int64_t started_ms = now_ms();
	char *rest = table;

	read_file("/machine/volumes", table, sizeof(table));
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *words[WORD_LIMIT];
		size_t count = split_words(line, "\t", words, WORD_LIMIT);

		if (count < FIRST_ARGUMENT || words[0][0] == '#')
			continue;

		bool mounted = mount_volume(words, started_ms);

		message_send(mounted ? MESSAGE_MOUNTED : MESSAGE_NOT_MOUNTED, 0, words[TARGET]);
		for (size_t i = FIRST_ARGUMENT; mounted && i < count; i++)
			command_add(command, words[i]);
	}
}
