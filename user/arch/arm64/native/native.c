#include "arch/native.h"

#include "arch/arm64/arm64.h"

void arm64_stub(void);
extern const char arm64_stub_emulated[], arm64_stub_return[];

/* The hint is "bti c", for a program whose indirect calls must land on one. */
__asm__(".pushsection .text\n"
	".balign 4\n"
	".globl arm64_stub, arm64_stub_emulated, arm64_stub_return\n"
	".type arm64_stub, %function\n"
	"arm64_stub: hint 34\n"
	"arm64_stub_emulated: adr x0, .\n"
	"arm64_stub_return: ret\n"
	".size arm64_stub, . - arm64_stub\n"
	".popsection");

const struct probe_stub native_probe_stub = { arm64_stub, arm64_stub_emulated, arm64_stub_return };

const struct arch *arch__native(void)
{
	return &arch_arm64;
}
