#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/util.h"

/* A sparse file can claim a section of any size at no cost. */
#define SECTION_MAX (2 * GIB)

#define COMPRESSED_BY_ZSTD 2

struct build_id build_id__from_bytes(const void *bytes, ssize_t size)
{
	struct build_id id = {};

	if (size < 2 || size > BUILD_ID_MAX)
		return id;
	for (ssize_t i = 0; i < size; i++)
		snprintf(id.hex + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
	return id;
}

static struct build_id read_build_id(Elf *elf)
{
	const void *bytes = NULL;
	const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return build_id__from_bytes(bytes, size);
}

static void release(struct elf_file *file)
{
	elf_end(file->elf);
	vec__for_each(&file->inflated, bytes)
		free(*bytes);
	vec__free(&file->inflated);
	if (file->image)
		free(file->image);
	else
		close(file->fd);
	*file = (struct elf_file){};
}

static int identify(struct elf_file *file)
{
	if (elf_kind(file->elf) != ELF_K_ELF) {
		release(file);
		return -ENOEXEC;
	}
	file->build_id = read_build_id(file->elf);
	return 0;
}

int elf_file__open(struct elf_file *file, int fd)
{
	if (fd < 0)
		return fd;
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .fd = fd };
	if (stamp__read(&file->stamp, fd))
		file->elf = elf_begin(fd, ELF_C_READ, NULL);
	return identify(file);
}

int elf_file__open_image(struct elf_file *file, char *image, size_t size)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = elf_memory(image, size), .fd = -1, .image = image };
	return identify(file);
}

void elf_file__close(struct elf_file *file)
{
	if (file->elf)
		release(file);
}

/* A file that was only touched, or copied over itself, still has its size and build id. */
static bool has_same_contents(const struct elf_file *file)
{
	struct stamp now;
	bool same;
	Elf *elf;

	if (!file->build_id.hex[0] || !stamp__read(&now, file->fd) || now.size != file->stamp.size)
		return false;
	elf = elf_begin(file->fd, ELF_C_READ, NULL);
	same = elf_kind(elf) == ELF_K_ELF && !strcmp(read_build_id(elf).hex, file->build_id.hex);
	elf_end(elf);
	return same;
}

bool elf_file__is_intact(const struct elf_file *file)
{
	return file->image || stamp__matches(&file->stamp, file->fd) || has_same_contents(file);
}

Elf_Scn *elf_file__section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(file->elf, names, header.sh_name) ?: "", name))
			break;
	}
	return section;
}

Elf_Scn *elf_file__section_of_type(const struct elf_file *file, GElf_Word type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			break;
	}
	return section;
}

Elf_Data *section_data(Elf_Scn *section)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!section || !gelf_getshdr(section, &header) || header.sh_size > SECTION_MAX)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf && data->d_size ? data : NULL;
}

/* libelf knows zstd only from 0.189 on. A section that is damaged stays as it is. */
static void inflate_section(struct elf_file *file, Elf_Scn *section)
{
	const size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Shdr header;
	GElf_Chdr packed;
	Elf_Data *data;
	char *bytes;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
	    !(data = section_data(section)) || !gelf_getchdr(section, &packed) ||
	    packed.ch_type != COMPRESSED_BY_ZSTD || elf_compress(section, 0, 0) >= 0 ||
	    packed.ch_size > SECTION_MAX)
		return;
	bytes = malloc(packed.ch_size);
	if (!bytes ||
	    ZSTD_decompress(bytes, packed.ch_size, (char *)data->d_buf + skip,
			    data->d_size - skip) != packed.ch_size ||
	    vec__push(&file->inflated, bytes)) {
		free(bytes);
		return;
	}
	*data = (Elf_Data){ bytes, ELF_T_BYTE, EV_CURRENT, packed.ch_size, 0, 1 };
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header.sh_size = packed.ch_size;
	gelf_update_shdr(section, &header);
}

Dwarf *elf_file__open_dwarf(struct elf_file *file)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		inflate_section(file, section);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}
