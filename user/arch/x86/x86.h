/* What the files of x86-64 share. */
#ifndef WEFT_ARCH_X86_X86_H
#define WEFT_ARCH_X86_X86_H

#include "arch/arch.h"
#include "arch/frames.h"
#include "arch/probes.h"

/* As DWARF and libunwind number them. */
enum {
	X86_RAX = 0,
	X86_RBX = 3,
	X86_RBP = 6,
	X86_RSP = 7,
	X86_R12 = 12,
	X86_RIP = 16,
	X86_REGISTERS,
};

extern const struct arch arch_x86;
extern const struct arch_frames x86_frames;
extern const struct arch_go x86_go;
extern const struct arch_probes x86_probes;

bool x86__follows_call(const struct code *code);
rule_finder x86__scanned_rule;

/* The rule of a function whose return address lies that far above the stack pointer. */
void x86__set_height(struct rule *rule, int32_t height);

plt_reader x86__read_stub;

bool x86__parse_operand(const char *text, struct parsed_operand *parsed);

#endif
