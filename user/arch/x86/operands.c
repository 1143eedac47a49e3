/* Operands in AT&T syntax: $5, %eax, -8(%rbp), (%rax,%rdx,8) and 40+stats(%rip). */
#include "arch/operands.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86/arch_regs.h"
#include "arch/x86/x86.h"
#include "base/util.h"

#define AT(name) offsetof(struct user_regs, name)
#define NUMBERED(name)                                 \
	AT(name),                                      \
	{                                              \
#name, #name "d", #name "w", #name "b" \
	}

/* The size of an argument comes with it, so all the parts of a register are alike. */
static const struct {
	uint8_t offset;
	const char *names[4];
} registers[] = {
	{ AT(ax), { "rax", "eax", "ax", "al" } },
	{ AT(bx), { "rbx", "ebx", "bx", "bl" } },
	{ AT(cx), { "rcx", "ecx", "cx", "cl" } },
	{ AT(dx), { "rdx", "edx", "dx", "dl" } },
	{ AT(si), { "rsi", "esi", "si", "sil" } },
	{ AT(di), { "rdi", "edi", "di", "dil" } },
	{ AT(bp), { "rbp", "ebp", "bp", "bpl" } },
	{ AT(sp), { "rsp", "esp", "sp", "spl" } },
	{ AT(ax) + 1, { "ah" } },
	{ AT(bx) + 1, { "bh" } },
	{ AT(cx) + 1, { "ch" } },
	{ AT(dx) + 1, { "dh" } },
	{ NUMBERED(r8) },
	{ NUMBERED(r9) },
	{ NUMBERED(r10) },
	{ NUMBERED(r11) },
	{ NUMBERED(r12) },
	{ NUMBERED(r13) },
	{ NUMBERED(r14) },
	{ NUMBERED(r15) },
};

static bool take(const char **at, const char *word)
{
	if (strncmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

static bool take_register(const char **at, uint8_t *offset)
{
	size_t length;

	if (!take(at, "%"))
		return false;
	length = strcspn(*at, ",)");
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		for (size_t part = 0; part < ARRAY_SIZE(registers[i].names); part++) {
			const char *name = registers[i].names[part];

			if (name && strlen(name) == length && take(at, name)) {
				*offset = registers[i].offset;
				return true;
			}
		}
	}
	return false;
}

/* A sum of numbers and at most one symbol, which may be empty. */
static bool take_displacement(const char **at, struct parsed_operand *parsed)
{
	while (**at && **at != '(') {
		const bool negative = !take(at, "+") && take(at, "-");
		const size_t length = strcspn(*at, "+-(");
		char *end;

		if (isdigit((unsigned char)**at)) {
			const uint64_t number = strtoull(*at, &end, 0);

			if (end != *at + length)
				return false;
			parsed->operand.displacement += negative ? -number : number;
		} else if (!length || negative || *parsed->symbol ||
			   length >= sizeof(parsed->symbol) || strcspn(*at, "%:@") < length) {
			return false;
		} else {
			memcpy(parsed->symbol, *at, length);
		}
		*at += length;
	}
	return true;
}

/* What follows the opening parenthesis. */
static bool take_address(const char **at, struct parsed_operand *parsed)
{
	struct usdt_operand *operand = &parsed->operand;

	if (take(at, "%rip)"))
		return *parsed->symbol;
	/* Beside a register, a symbol's address is absolute, so the file is not moved. */
	operand->base = OPERAND_NONE;
	if (**at != ',' && !take_register(at, &operand->base))
		return false;
	if (take(at, ",") && !take_register(at, &operand->index))
		return false;
	if (take(at, ",")) {
		if (!**at || !strchr("1248", **at))
			return false;
		operand->scale = (uint8_t)(*(*at)++ - '0');
	}
	return take(at, ")");
}

bool x86__parse_operand(const char *text, struct parsed_operand *parsed)
{
	struct usdt_operand *operand = &parsed->operand;

	*parsed = (struct parsed_operand){
		.operand = { .base = OPERAND_NONE, .index = OPERAND_NONE, .scale = 1 },
	};
	if (*text == '%')
		return take_register(&text, &operand->base) && !*text;
	operand->in_memory = !take(&text, "$");
	if (!*text || !take_displacement(&text, parsed))
		return false;
	if (*parsed->symbol)
		operand->base = OPERAND_BIAS;
	if (operand->in_memory && take(&text, "(") && !take_address(&text, parsed))
		return false;
	return !*text;
}
