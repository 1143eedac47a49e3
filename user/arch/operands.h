/* Where a static probe's argument is. Its note says that in the processor's assembly language. */
#ifndef WEFT_ARCH_OPERANDS_H
#define WEFT_ARCH_OPERANDS_H

#include "arch/arch.h"
#include "usdt_site.h"

struct parsed_operand {
	struct usdt_operand operand;
	char symbol[256]; /* whose address is yet to be added to the displacement; or empty */
};

/* Returns false for an operand that the BPF program cannot evaluate. */
bool arch__parse_operand(const struct arch *arch, const char *text, struct parsed_operand *parsed);

#endif
