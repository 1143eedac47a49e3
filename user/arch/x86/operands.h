#ifndef WEFT_ARCH_X86_OPERANDS_H
#define WEFT_ARCH_X86_OPERANDS_H

#include "arch/operands.h"

bool x86__parse_operand(const char *text, struct parsed_operand *parsed);

#endif
