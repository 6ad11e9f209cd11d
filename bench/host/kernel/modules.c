/* Picks the modules that a guest needs, and lays them out for its init. */
#include "host/kernel/kernel.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/process.h"

#define MODULE_BYTE_LIMIT (512U << 20)
#define DEPTH_LIMIT 16U

static const struct packing {
	const char *suffix;
	const char *script;
} packings[] = {
	{".ko", "cat <\"$1\" >\"$2\""},
	{".ko.xz", "xz -dc <\"$1\" >\"$2\""},
	{".ko.zst", "zstd -dcq <\"$1\" >\"$2\""},
	{".ko.gz", "gzip -dc <\"$1\" >\"$2\""},
};

struct staging {
	const struct kernel *kernel;
	const char *dir;
	struct string_list available; /* paths */
	struct string_list visited;   /* paths */
	struct buffer order;
	struct buffer hashes;
};

static bool read_section(struct span file, struct span table, size_t index, Elf64_Word *name,
			 struct span *content)
{
	Elf64_Shdr section;
	struct span entry;

	if (!span_part(table, index * sizeof(section), sizeof(section), &entry))
		return false;
	memcpy(&section, entry.start, sizeof(section));
	*name = section.sh_name;
	return span_part(file, section.sh_offset, section.sh_size, content);
}

static bool find_modinfo(struct span file, struct span *content)
{
	static const char wanted[] = ".modinfo";
	struct span table, names, name;
	Elf64_Word name_offset;
	Elf64_Ehdr header;

	if (file.length < sizeof(header))
		return false;
	memcpy(&header, file.start, sizeof(header));
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    !span_part(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), &table) ||
	    !read_section(file, table, header.e_shstrndx, &name_offset, &names))
		return false;
	for (size_t i = 0; i < header.e_shnum; i++)
		if (read_section(file, table, i, &name_offset, content) &&
		    span_part(names, name_offset, sizeof(wanted), &name) &&
		    memcmp(name.start, wanted, sizeof(wanted)) == 0)
			return true;
	return false;
}

char *modinfo_field(const char *bytes, size_t length, const char *name)
{
	size_t name_length = strlen(name);
	struct span fields;

	if (!find_modinfo((struct span){bytes, length}, &fields))
		return NULL;
	for (size_t at = 0, size; at < fields.length; at += size + 1) {
		const char *field = fields.start + at;

		size = strnlen(field, fields.length - at);
		if (size > name_length && memcmp(field, name, name_length) == 0 &&
		    field[name_length] == '=')
			return xstrndup(field + name_length + 1, size - name_length - 1);
	}
	return NULL;
}

static const struct packing *packing_of(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(packings); i++)
		if (text_ends_with(path, packings[i].suffix))
			return &packings[i];
	return NULL;
}

/* Follows no link to a directory: `build` and `source` lead to whole source trees. */
static bool list_modules(const char *dir, unsigned depth, struct string_list *paths,
			 struct error *error)
{
	AUTO_LIST names = {0};

	if (!os_list_dir(dir, &names, error))
		return false;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		struct stat status;

		if (packing_of(path))
			list_add(paths, path);
		else if (depth < DEPTH_LIMIT && lstat(path, &status) == 0 &&
			 S_ISDIR(status.st_mode) && !list_modules(path, depth + 1, paths, error))
			return false;
	}
	return true;
}

/* In a module's name, - and _ are the same. */
static bool is_module(const char *path, const char *name)
{
	const char *file = path_name(path);

	for (; *name; name++, file++)
		if (*file != *name && !(*file && strchr("-_", *file) && strchr("-_", *name)))
			return false;
	return text_after(file, ".ko") != NULL;
}

/* From the end, so that `updates` wins over `kernel`, as it does for modprobe. */
static const char *find_module(const struct staging *staging, const char *name)
{
	for (size_t i = staging->available.count; i-- > 0;)
		if (is_module(staging->available.items[i], name))
			return staging->available.items[i];
	return NULL;
}

static bool check_release(const struct kernel *kernel, const char *path, const struct buffer *bytes,
			  struct error *error)
{
	AUTO_FREE char *release = modinfo_field(buffer_text(bytes), bytes->length, "vermagic");

	if (!release)
		return error_set(error, "%s: not a kernel module", path);
	release[strcspn(release, " ")] = '\0';
	return !kernel->release || text_equal(release, kernel->release) ||
	       error_set(error, "%s: built for Linux %s, but %s is %s", path, release, kernel->path,
			 kernel->release);
}

static bool unpack(struct staging *staging, const char *path, const char *file_name,
		   struct string_list *needs, struct error *error)
{
	AUTO_FREE char *copy = path_join(staging->dir, file_name);
	AUTO_BUFFER bytes = {0};

	if (!tool_script(error, path, packing_of(path)->script, path, copy, NULL) ||
	    !os_read_file(copy, MODULE_BYTE_LIMIT, &bytes, error) ||
	    !check_release(staging->kernel, path, &bytes, error))
		return false;

	AUTO_FREE char *depends = modinfo_field(bytes.data, bytes.length, "depends");
	struct hash hash = hash_bytes(bytes.data, bytes.length);

	list_split(needs, depends ? depends : "", ",");
	buffer_add(&staging->hashes, hash.hex);
	return true;
}

static bool stage_module(struct staging *staging, const char *path, struct error *error)
{
	const char *name = path_name(path);
	AUTO_FREE char *file_name = xformat("%.*s.ko", (int)strcspn(name, "."), name);
	AUTO_LIST needs = {0};

	if (list_contains(&staging->visited, path))
		return true;
	list_add(&staging->visited, path);
	if (!unpack(staging, path, file_name, &needs, error))
		return false;
	for (size_t i = 0; i < needs.count; i++) {
		const char *needed = find_module(staging, needs.items[i]);

		if (!needed)
			return error_set(error, "%s: needs the module %s, which %s lacks", path,
					 needs.items[i], staging->kernel->modules);
		if (!stage_module(staging, needed, error))
			return false;
	}
	buffer_printf(&staging->order, "%s\n", file_name);
	return true;
}

static bool stage_all(struct staging *staging, const char *wanted, struct error *error)
{
	AUTO_FREE char *order_path = path_join(staging->dir, "order");
	const char *source = staging->kernel->modules;
	AUTO_LIST names = {0};

	if (!os_make_dirs(staging->dir, error) ||
	    (source && !list_modules(source, 0, &staging->available, error)))
		return false;
	list_split(&names, wanted, " ");
	for (size_t i = 0; i < names.count; i++) {
		const char *path = find_module(staging, names.items[i]);

		if (path && !stage_module(staging, path, error))
			return false;
	}
	return os_write_file(order_path, buffer_text(&staging->order), staging->order.length,
			     REPLACE_EXISTING, error);
}

bool modules_stage(const struct kernel *kernel, const char *wanted, const char *overlay,
		   struct hash *hash, struct error *error)
{
	AUTO_FREE char *dir = path_join(overlay, "machine/modules");
	struct staging staging = {.kernel = kernel, .dir = dir};
	bool staged = stage_all(&staging, wanted, error);

	if (staged && kernel->modules_were_named && staging.available.count == 0)
		staged = error_set(error, "%s: holds no kernel module", kernel->modules);
	*hash = hash_bytes(buffer_text(&staging.hashes), staging.hashes.length);
	list_free(&staging.available);
	list_free(&staging.visited);
	buffer_free(&staging.order);
	buffer_free(&staging.hashes);
	return staged;
}
