/* What the files of arm64 share. */
#ifndef WEFT_ARCH_ARM64_ARM64_H
#define WEFT_ARCH_ARM64_ARM64_H

#include "arch/arch.h"
#include "arch/frames.h"
#include "arch/probes.h"

/* As DWARF and libunwind number them. */
enum {
	ARM64_X0 = 0,
	ARM64_X19 = 19,
	ARM64_X20 = 20,
	ARM64_X28 = 28,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM64_PC = 32,
};

/* x19 to x29. */
#define ARM64_PRESERVED (UINT64_C(0x7ff) << ARM64_X19)

extern const struct arch arch_arm64;
extern const struct arch_frames arm64_frames;
extern const struct arch_go arm64_go;
extern const struct arch_probes arm64_probes;

bool arm64__follows_call(const struct code *code);
rule_finder arm64__scanned_rule;

/* The rule of a function that has that much of the stack, and its return address in the register. */
void arm64__set_leaf(struct rule *rule, int32_t height);

plt_reader arm64__read_stub;

bool arm64__parse_operand(const char *text, struct parsed_operand *parsed);

#endif
