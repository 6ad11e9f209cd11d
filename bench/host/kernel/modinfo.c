#include "host/kernel/modinfo.h"

#include <elf.h>
#include <stdbool.h>
#include <string.h>

#include "lib/base/alloc.h"

struct span {
	const char *start;
	size_t length;
};

static bool take_part(struct span whole, uint64_t offset, uint64_t length, struct span *part)
{
	if (offset > whole.length || length > whole.length - offset)
		return false;
	*part = (struct span){whole.start + offset, length};
	return true;
}

static bool read_section(struct span file, struct span table, size_t index, Elf64_Word *name,
			 struct span *content)
{
	Elf64_Shdr section;
	struct span entry;

	if (!take_part(table, index * sizeof(section), sizeof(section), &entry))
		return false;
	memcpy(&section, entry.start, sizeof(section));
	*name = section.sh_name;
	return take_part(file, section.sh_offset, section.sh_size, content);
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
	    !take_part(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), &table) ||
	    !read_section(file, table, header.e_shstrndx, &name_offset, &names))
		return false;
	for (size_t i = 0; i < header.e_shnum; i++)
		if (read_section(file, table, i, &name_offset, content) &&
		    take_part(names, name_offset, sizeof(wanted), &name) &&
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
