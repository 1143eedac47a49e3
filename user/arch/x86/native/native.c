#include "arch/native.h"

#include "arch/x86/x86.h"

void x86_stub(void);
extern const char x86_stub_emulated[], x86_stub_return[];

__asm__(".pushsection .text\n"
	".globl x86_stub, x86_stub_emulated, x86_stub_return\n"
	".type x86_stub, @function\n"
	"x86_stub: lea (%rdi), %rax\n"
	"x86_stub_emulated: push %rbp\n"
	"	pop %rbp\n"
	"x86_stub_return: ret\n"
	".size x86_stub, . - x86_stub\n"
	".popsection");

const struct probe_stub native_probe_stub = { x86_stub, x86_stub_emulated, x86_stub_return };

const struct arch *arch__native(void)
{
	return &arch_x86;
}
