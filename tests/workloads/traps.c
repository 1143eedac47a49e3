/*
 * Takes and survives 1 divide error or misaligned jump, 2 breakpoints, 3 invalid opcodes, 4
 * protection faults and 5 faults on a bad address. Then sends itself the same signals, which are no traps.
 */
#include <setjmp.h>
#include <signal.h>

#include "assembly.h"
#include "workload.h"

static sigjmp_buf resume;

static void survive(int number)
{
	siglongjmp(resume, number);
}

#ifdef __aarch64__
/* It divides by zero without a trap. */
#define FIRST	     "adr x0, . + 2; br x0"
#define FIRST_SIGNAL SIGBUS
#define BREAKPOINT   "brk 0"
#define PROTECTION   "mov x0, #-4096; ldr x0, [x0]"
#define BAD_ADDRESS  "mov x0, #0x1234; strb wzr, [x0]"
#else
#define FIRST	     "xor %ecx, %ecx; div %ecx"
#define FIRST_SIGNAL SIGFPE
#define BREAKPOINT   "int3"
#define PROTECTION   "hlt"
#define BAD_ADDRESS  "movb $0, 0x1234"
#endif

void first(void), breakpoint(void), invalid_opcode(void), protection(void), bad_address(void);

__asm__(".text\n" FUNCTION(first, FIRST) FUNCTION(breakpoint, BREAKPOINT));
__asm__(".text\n" FUNCTION(invalid_opcode, INVALID_OPCODE) FUNCTION(protection, PROTECTION));
__asm__(".text\n" FUNCTION(bad_address, BAD_ADDRESS));

static void take(void (*trap)(void))
{
	if (!sigsetjmp(resume, true))
		trap();
}

static void send_self(int number)
{
	if (!sigsetjmp(resume, true))
		raise(number);
}

int main(void)
{
	void (*const traps[])(void) = { first, breakpoint, invalid_opcode, protection,
					bad_address };
	const int signals[] = { FIRST_SIGNAL, SIGTRAP, SIGILL, SIGSEGV, SIGSEGV };

	for (size_t i = 0; i < sizeof(traps) / sizeof(*traps); i++) {
		CHECK(sigaction(signals[i], &(struct sigaction){ .sa_handler = survive }, NULL) ==
		      0);
		for (size_t times = 0; times <= i; times++)
			take(traps[i]);
		send_self(signals[i]);
	}
	return 0;
}
