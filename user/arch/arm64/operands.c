/* Operands as gcc and clang write them: 5, x0, [sp, 12], [x1, #-8] and [x0, x2, lsl 3]. */
#include "arch/operands.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arm64/arch_regs.h"
#include "arch/arm64/arm64.h"

#define SHIFT_MAX 3

static bool take(const char **at, const char *word)
{
	const char *from = *at + strspn(*at, " ");

	if (strncmp(from, word, strlen(word)) != 0)
		return false;
	*at = from + strlen(word);
	return true;
}

static bool take_number(const char **at, uint64_t *number)
{
	char *end;

	take(at, "#");
	*number = strtoull(*at, &end, 0);
	if (end == *at)
		return false;
	*at = end;
	return true;
}

/* The size of an argument comes with it, so there both parts of a register are alike. */
static bool take_register(const char **at, bool may_be_part, uint8_t *offset)
{
	const char *from = *at;
	uint64_t number;

	if (take(&from, "sp")) {
		*offset = offsetof(struct user_regs, sp);
	} else if (!take(&from, "x") && !(may_be_part && take(&from, "w"))) {
		return false;
	} else if (take(&from, "zr")) {
		*offset = OPERAND_NONE;
	} else {
		if (!isdigit((unsigned char)*from) || !take_number(&from, &number) ||
		    number > ARM64_LR)
			return false;
		*offset = (uint8_t)(offsetof(struct user_regs, regs) + number * WORD);
	}
	*at = from;
	return true;
}

/* What follows the opening bracket. */
static bool take_address(const char **at, struct usdt_operand *operand)
{
	uint64_t number = 0;

	if (!take_register(at, false, &operand->base))
		return false;
	if (!take(at, ","))
		return take(at, "]");
	if (!take_register(at, false, &operand->index)) {
		if (!take_number(at, &number))
			return false;
		operand->displacement = number;
	} else if (take(at, ",")) {
		if (!take(at, "lsl") || !take_number(at, &number) || number > SHIFT_MAX)
			return false;
		operand->scale = (uint8_t)(1U << number);
	}
	return take(at, "]");
}

bool arm64__parse_operand(const char *text, struct parsed_operand *parsed)
{
	struct usdt_operand *operand = &parsed->operand;
	uint64_t number;

	*parsed = (struct parsed_operand){
		.operand = { .base = OPERAND_NONE, .index = OPERAND_NONE, .scale = 1 },
	};
	operand->in_memory = take(&text, "[");
	if (operand->in_memory)
		return take_address(&text, operand) && !*text;
	if (take_register(&text, true, &operand->base))
		return !*text;
	if (!take_number(&text, &number))
		return false;
	operand->displacement = number;
	return !*text;
}
