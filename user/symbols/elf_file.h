/* An ELF file that is open for libelf. It is read and never mapped: its owner may truncate it. */
#ifndef WEFT_SYMBOLS_ELF_FILE_H
#define WEFT_SYMBOLS_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/vec.h"
#include "symbols/files.h"

#define BUILD_ID_MAX 64 /* bytes */

struct build_id {
	char hex[2 * BUILD_ID_MAX + 1]; /* empty if there is none */
};

/* One that is too short or too long counts as none. */
struct build_id build_id__from_bytes(const void *bytes, ssize_t size);

/* All zeros is a closed one. */
struct elf_file {
	Elf *elf;
	int fd;	     /* unless there is an image */
	char *image; /* the whole file, in memory */
	struct stamp stamp;
	struct build_id build_id;
	VEC(void *) inflated; /* the contents of sections */
};

/* Takes a descriptor, or passes on the error in its place. Returns -ENOEXEC if it is no ELF. */
int elf_file__open(struct elf_file *file, int fd);

/* The same for bytes from malloc(), which it takes. */
int elf_file__open_image(struct elf_file *file, char *image, size_t size);

void elf_file__close(struct elf_file *file);

/* Returns false if the file has been written to since it was opened. */
bool elf_file__is_intact(const struct elf_file *file);

/* The first section of a name or type that has contents; or NULL. */
Elf_Scn *elf_file__section(const struct elf_file *file, const char *name);
Elf_Scn *elf_file__section_of_type(const struct elf_file *file, GElf_Word type);

/* Returns NULL if it has no DWARF that can be read. The caller ends it before the file closes. */
Dwarf *elf_file__open_dwarf(struct elf_file *file);

/* Reads a section, which may be NULL. Returns NULL if it is missing, empty or damaged. */
Elf_Data *section_data(Elf_Scn *section);

#endif
