#include "label.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

/* Where a file system keeps its signature and its label, in the first bytes of its volume. */
struct format {
	const char *type;
	size_t magic_offset;
	const char *magic;
	size_t label_offset;
	size_t label_length;
	char padding;
};

static const struct format formats[] = {
	{"ext4", 1080, "\x53\xEF", 1144, 16, '\0'},
	{"vfat", 82, "FAT32   ", 71, 11, ' '},
	{"vfat", 54, "FAT1", 43, 11, ' '},
};

static bool has_label(const char *start, const struct format *format, const char *label)
{
	char padded[16];
	size_t length = strlen(label);

	if (length > format->label_length)
		return false;
	memset(padded, format->padding, sizeof(padded));
	memcpy(padded, label, strnlen(label, sizeof(padded)));
	return memcmp(start + format->magic_offset, format->magic, strlen(format->magic)) == 0 &&
	       memcmp(start + format->label_offset, padded, format->label_length) == 0;
}

static bool is_volume(const struct device *device, const char *label, const char *type)
{
	char start[2048];
	/* Without O_NONBLOCK, opening an optical drive closes its tray. */
	int file = open(device->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (file < 0)
		return false;

	bool is_read = read(file, start, sizeof(start)) == (ssize_t)sizeof(start);

	close(file);
	for (size_t i = 0; is_read && i < sizeof(formats) / sizeof(formats[0]); i++)
		if (strcmp(formats[i].type, type) == 0 && has_label(start, &formats[i], label))
			return true;
	return false;
}

unsigned label_find(const char *label, const char *type, struct device *device)
{
	enum {
		NAME = 3,
		COLUMNS
	};
	static char partitions[65536];
	char *rest = partitions;
	unsigned found = 0;

	read_file("/proc/partitions", partitions, sizeof(partitions));
	strsep(&rest, "\n"); /* the heading */
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct device candidate = {"/dev/"};
		char *words[COLUMNS];

		if (split_words(line, " ", words, COLUMNS) < COLUMNS)
			continue;
		strlcat(candidate.path, words[NAME], sizeof(candidate.path));
		if (is_volume(&candidate, label, type)) {
			*device = candidate;
			found++;
		}
	}
	return found;
}
