#include "host/kernel/banner.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"

#define BANNER_START "Linux version "
#define BANNER_BYTE_LIMIT 1024U

/* The x86 boot protocol. */
#define HEADER_BASE 0x200U
#define HEADER_MAGIC 0x202U
#define HEADER_VERSION_POINTER 0x20EU

static bool copy_part(char *part, size_t room, const char *start, const char *end)
{
	size_t length = (size_t)(end - start);

	if (!length || length >= room)
		return false;
	memcpy(part, start, length);
	part[length] = '\0';
	return true;
}

/* "RELEASE (BUILDER) (COMPILER) #N ...", where a bzImage's header has no compiler. */
bool kernel_banner_parse(const char *line, struct kernel_banner *banner)
{
	AUTO_FREE char *copy = xstrndup(line, strcspn(line, "\n"));
	const char *whole = text_trim(copy);
	const char *release = text_after(whole, BANNER_START);

	if (!release)
		release = whole;

	const char *builder = strchr(release, ' ');
	const char *version = builder ? strstr(builder, ") #") : NULL;

	/* Since 6.1 a kernel also holds a draft of its banner, with no number after the #. */
	if (!version || builder[1] != '(' || !version[3] || version[3] == ' ')
		return false;
	return copy_part(banner->release, sizeof(banner->release), release, builder) &&
	       copy_part(banner->builder, sizeof(banner->builder), builder + 2,
			 strchr(builder, ')')) &&
	       copy_part(banner->version, sizeof(banner->version), version + 2,
			 version + strlen(version));
}

static bool parse_at(const unsigned char *bytes, size_t length, size_t offset,
		     struct kernel_banner *banner)
{
	AUTO_BUFFER line = {0};

	if (offset >= length)
		return false;
	length -= offset;
	buffer_append(&line, bytes + offset,
		      length < BANNER_BYTE_LIMIT ? length : BANNER_BYTE_LIMIT);
	return kernel_banner_parse(line.data, banner);
}

bool kernel_banner_find(const void *bytes, size_t length, struct kernel_banner *banner)
{
	const unsigned char *file = bytes;

	if (length > HEADER_VERSION_POINTER + 1 && memcmp(file + HEADER_MAGIC, "HdrS", 4) == 0) {
		size_t pointer = file[HEADER_VERSION_POINTER] |
				 (size_t)file[HEADER_VERSION_POINTER + 1] << 8;

		return parse_at(file, length, HEADER_BASE + pointer, banner);
	}
	for (size_t at = 0; at + strlen(BANNER_START) < length; at++)
		if (file[at] == 'L' && memcmp(file + at, BANNER_START, strlen(BANNER_START)) == 0 &&
		    parse_at(file, length, at, banner))
			return true;
	return false;
}

bool kernel_banner_load(const char *path, struct kernel_banner *banner, struct error *error)
{
	AUTO_BUFFER bytes = {0};

	if (!os_read_file(path, KERNEL_BYTE_LIMIT, &bytes, error))
		return false;
	return kernel_banner_find(bytes.data, bytes.length, banner) ||
	       error_set(error,
			 "%s: holds no Linux version banner. Give the kernel's "
			 "arch/x86/boot/bzImage, or an uncompressed vmlinux or Image",
			 path);
}

bool kernel_banner_equal(const struct kernel_banner *left, const struct kernel_banner *right)
{
	return text_equal(left->release, right->release) &&
	       text_equal(left->builder, right->builder) &&
	       text_equal(left->version, right->version);
}
