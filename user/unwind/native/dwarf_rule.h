/* Turns what libdw has found for an address into a rule. */
#ifndef WEFT_UNWIND_NATIVE_DWARF_RULE_H
#define WEFT_UNWIND_NATIVE_DWARF_RULE_H

#include <elfutils/libdw.h>

#include "arch/frames.h"

void rule__from_frame(struct rule *rule, const struct arch_frames *arch, Dwarf_Frame *frame,
		      uint64_t address);

#endif
