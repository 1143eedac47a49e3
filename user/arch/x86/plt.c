/* The stubs through which x86-64 code calls other libraries. */
#include <string.h>

#include "arch/x86/x86.h"

#define STUB_SIZE	16
#define SHORT_STUB_SIZE 8

#define ENDBR64	     "\xf3\x0f\x1e\xfa"
#define BND	     "\xf2"
#define JMP_INDIRECT "\xff\x25" /* jmp *OFFSET(%rip) */

static size_t length_of_prefix(const char *code, const char *prefix)
{
	return memcmp(code, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

/* Linkers lay stubs out in many ways, but each starts with a jump through its slot. */
static bool find_slot(const char *code, size_t size, uint64_t address, uint64_t *slot)
{
	size_t at = length_of_prefix(code, ENDBR64);
	int32_t offset;

	at += length_of_prefix(code + at, BND);
	if (!length_of_prefix(code + at, JMP_INDIRECT))
		return false;
	at += strlen(JMP_INDIRECT);
	if (at + sizeof(offset) > size)
		return false;
	memcpy(&offset, code + at, sizeof(offset));
	*slot = address + at + sizeof(offset) + (uint64_t)offset;
	return true;
}

size_t x86__read_stub(const struct plt_place *place, uint64_t *slot)
{
	const size_t size = place->entry_size == SHORT_STUB_SIZE ? SHORT_STUB_SIZE : STUB_SIZE;

	if (size > place->size || !find_slot((const char *)place->code, size, place->address, slot))
		*slot = 0;
	return size;
}
