/* The stubs through which arm64 code calls other libraries. */
#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"

#define IS_ADRP_X16(insn) (((insn)&0x9f00001f) == 0x90000010)
#define BR_X17		  0xd61f0220

#define STUB_INSNS_MAX 6

/*
 * adrp x16; ldr x17, [x16, #N]; add; br x17. Branch protection adds an instruction before that, one
 * within it, or both, and the section's entry size does not always tell.
 */
size_t arm64__read_stub(const struct plt_place *place, uint64_t *slot)
{
	const struct code code = { place->code, place->size };
	const int first = insn__at(&code, 0, 0) == INSN_BTI_C;
	const uint32_t page = insn__at(&code, 0, first);
	struct transfer load;
	int count = first + 2;

	*slot = 0;
	if (!IS_ADRP_X16(page) || !insn__transfer(insn__at(&code, 0, first + 1), &load))
		return INSN_SIZE;
	while (count < STUB_INSNS_MAX && insn__at(&code, 0, count) != BR_X17)
		count++;
	if (count++ == STUB_INSNS_MAX)
		return INSN_SIZE;
	*slot = insn__made_address(page, place->address + (uint64_t)first * INSN_SIZE) +
		(uint64_t)load.offset;
	return (size_t)count * INSN_SIZE;
}
