#include "arch/operands.h"

#include <elf.h>

#include "arch/x86/operands.h"

bool arch__parse_operand(const struct arch *arch, const char *text, struct parsed_operand *parsed)
{
	return arch->elf_machine == EM_X86_64 && x86__parse_operand(text, parsed);
}
