#include "arch/arm64/insn.h"

#include <string.h>

#include "arch/arm64/arm64.h"

#define IS(insn, mask, value) (((insn) & (mask)) == (value))

#define ADRP_PAGE 4096

uint32_t insn__at(const struct code *code, size_t at, int after)
{
	uint32_t insn = INSN_UNDEFINED;

	at += (size_t)((ptrdiff_t)after * INSN_SIZE);
	if (at < code->size && code->size - at >= INSN_SIZE)
		memcpy(&insn, code->image + at, INSN_SIZE);
	return insn;
}

enum flow insn__flow(uint32_t insn)
{
	static const enum flow by_register[] = { FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL,
						 FLOW_RETURN, FLOW_TRAP };

	if (IS(insn, 0x7c000000, 0x14000000))
		return insn >> 31 ? FLOW_CALL : FLOW_JUMP;
	/* b.cond; cbz, tbz and their opposites. */
	if (IS(insn, 0xff000000, 0x54000000) || IS(insn, 0x7c000000, 0x34000000))
		return FLOW_CONDITIONAL;
	if (IS(insn, 0xfe800000, 0xd6000000))
		return by_register[insn__field(insn, 21, 2)];
	/* udf; brk and hlt. */
	if (IS(insn, 0xffff0000, 0) || IS(insn, 0xffe0001f, 0xd4200000) ||
	    IS(insn, 0xffe0001f, 0xd4400000))
		return FLOW_TRAP;
	return FLOW_ON;
}

int64_t insn__distance(uint32_t insn)
{
	if (IS(insn, 0x7c000000, 0x14000000))
		return insn__signed_field(insn, 0, 26) * INSN_SIZE;
	return insn__signed_field(insn, 5, IS(insn, 0x7e000000, 0x36000000) ? 14 : 19) * INSN_SIZE;
}

uint64_t insn__made_address(uint32_t insn, uint64_t address)
{
	const uint64_t distance =
		(uint64_t)(insn__signed_field(insn, 5, 19) * 4 + insn__field(insn, 29, 2));

	return insn >> 31 ? address - address % ADRP_PAGE + distance * ADRP_PAGE :
			    address + distance;
}

bool insn__addend(uint32_t insn, int64_t *addend)
{
	*addend = (int64_t)insn__field(insn, 10, 12) << 12 * insn__field(insn, 22, 1);
	if (insn__field(insn, 30, 1))
		*addend = -*addend;
	return IS(insn, 0xbf800000, 0x91000000);
}

/* The two bits that say so are alike for one register and for a pair. */
static void set_index(struct transfer *transfer, uint32_t mode, int64_t constant)
{
	const uint32_t after = 1, before = 3;

	transfer->offset = mode == after ? 0 : constant;
	transfer->moves = mode == after || mode == before ? constant : 0;
}

static void read_pair(uint32_t insn, bool is_vector, struct transfer *transfer)
{
	const uint32_t kind = insn >> 30;
	const int64_t size = is_vector ? 4 << kind : kind == 2 ? 8 : 4;

	transfer->count = !is_vector && kind == 2 ? 2 : 0;
	transfer->registers[1] = (uint8_t)insn__field(insn, 10, 5);
	set_index(transfer, insn__field(insn, 23, 2), insn__signed_field(insn, 15, 7) * size);
}

bool insn__transfer(uint32_t insn, struct transfer *transfer)
{
	const bool is_vector = insn__field(insn, 26, 1);

	*transfer = (struct transfer){
		.load = insn__field(insn, 22, 1),
		.base = INSN_RN(insn),
		.count = !is_vector && insn >> 30 == 3 && !insn__field(insn, 23, 1),
		.registers = { INSN_RD(insn) },
	};
	if (IS(insn, 0x3a000000, 0x28000000))
		read_pair(insn, is_vector, transfer);
	else if (IS(insn, 0x3b200000, 0x38000000))
		set_index(transfer, insn__field(insn, 10, 2), insn__signed_field(insn, 12, 9));
	else if (IS(insn, 0x3b000000, 0x39000000))
		transfer->offset = (int64_t)insn__field(insn, 10, 12) << (insn >> 30);
	else
		return false;
	return true;
}

bool insn__overwrites_sp(uint32_t insn)
{
	const bool sets_flags = insn__field(insn, 29, 1);

	/* A load or a store of vectors' elements that moves its base. */
	if (IS(insn, 0xbe800000, 0x0c800000))
		return INSN_RN(insn) == ARM64_SP;
	if (INSN_RD(insn) != ARM64_SP)
		return false;
	/* add and sub, of a constant or of an extended register. */
	if (IS(insn, 0x1f000000, 0x11000000) || IS(insn, 0x1f200000, 0x0b200000))
		return !sets_flags;
	/* and, orr and eor with a constant; addvl and addpl. */
	return (IS(insn, 0x1f800000, 0x12000000) && insn__field(insn, 29, 2) != 3) ||
	       IS(insn, 0xffa0f000, 0x04205000);
}
