/* Where a static probe's argument is. Its note says that in the processor's assembly language. */
#ifndef WEFT_ARCH_OPERANDS_H
#define WEFT_ARCH_OPERANDS_H

#include "usdt_site.h"

struct parsed_operand {
	struct usdt_operand operand;
	char symbol[256]; /* whose address is yet to be added to the displacement; or empty */
};

#endif
