/*
 * The few instructions of arm64 that weft must tell apart: branches, and what moves the stack. All
 * have four bytes, so a mask tells each kind. See "A64 instruction set encoding" in the Arm ARM.
 */
#ifndef WEFT_ARCH_ARM64_INSN_H
#define WEFT_ARCH_ARM64_INSN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/frames.h"

#define INSN_SIZE 4

#define INSN_UNDEFINED 0
#define INSN_NOP       0xd503201f
#define INSN_BTI_C     0xd503245f
#define INSN_SVC       0xd4000001
#define INSN_RET       0xd65f03c0

/* The instruction that many after an offset in the code; INSN_UNDEFINED outside it. */
uint32_t insn__at(const struct code *code, size_t at, int after);

static inline uint32_t insn__field(uint32_t insn, unsigned int lowest, unsigned int bits)
{
	return insn >> lowest & ((1U << bits) - 1);
}

static inline int64_t insn__signed_field(uint32_t insn, unsigned int lowest, unsigned int bits)
{
	const int64_t sign = INT64_C(1) << (bits - 1);

	return (insn__field(insn, lowest, bits) ^ sign) - sign;
}

/* The register that it writes, loads, stores or tests; and the one that it starts from. */
#define INSN_RD(insn) ((uint8_t)insn__field(insn, 0, 5))
#define INSN_RN(insn) ((uint8_t)insn__field(insn, 5, 5))

enum flow {
	FLOW_ON,
	FLOW_JUMP,
	FLOW_CONDITIONAL,
	FLOW_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_TRAP, /* it never goes on */
};

enum flow insn__flow(uint32_t insn);
/* From a direct jump or call to its target, in bytes. */
int64_t insn__distance(uint32_t insn);

static inline bool flow__ends_block(enum flow flow)
{
	return flow != FLOW_ON && flow != FLOW_CONDITIONAL && flow != FLOW_CALL &&
	       flow != FLOW_INDIRECT_CALL;
}

/* An indirect branch that checks the signature of its target. */
static inline bool insn__authenticates(uint32_t insn)
{
	return (insn & 0xfe000800) == 0xd6000800;
}

/* adr, or adrp. */
static inline bool insn__makes_address(uint32_t insn)
{
	return (insn & 0x1f000000) == 0x10000000;
}

uint64_t insn__made_address(uint32_t insn, uint64_t address);

/* An add or sub of a constant to a whole register, as which a move to or from sp is written too. */
bool insn__addend(uint32_t insn, int64_t *addend);

/* A load or a store at a register plus a constant. */
struct transfer {
	bool load;
	uint8_t base;
	uint8_t count; /* of registers; 0 unless they are whole general ones */
	uint8_t registers[2];
	int64_t offset; /* of the first, from the base as it was */
	int64_t moves;	/* the base by this much */
};

bool insn__transfer(uint32_t insn, struct transfer *transfer);

/* In any other way than by insn__addend() or insn__transfer(). */
bool insn__overwrites_sp(uint32_t insn);

#endif
