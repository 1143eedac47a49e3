/*
 * Takes and survives 1 divide error, 2 breakpoints, 3 invalid opcodes, 4 protection faults and 5
 * faults on a bad address. Then sends itself the same signals, which are no traps.
 */
#include <setjmp.h>
#include <signal.h>

#include "workload.h"

static sigjmp_buf resume;

static void survive(int number)
{
	siglongjmp(resume, number);
}

static void divide(void)
{
	asm volatile("xor %%ecx, %%ecx; div %%ecx" ::: "eax", "ecx", "edx");
}

static void breakpoint(void)
{
	asm volatile("int3");
}

static void invalid_opcode(void)
{
	asm volatile("ud2");
}

static void protection(void)
{
	asm volatile("hlt");
}

static void bad_address(void)
{
	asm volatile("movb $0, 0x1234");
}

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
	void (*const traps[])(void) = { divide, breakpoint, invalid_opcode, protection,
					bad_address };
	const int signals[] = { SIGFPE, SIGTRAP, SIGILL, SIGSEGV, SIGSEGV };

	for (size_t i = 0; i < sizeof(traps) / sizeof(*traps); i++) {
		CHECK(sigaction(signals[i], &(struct sigaction){ .sa_handler = survive }, NULL) ==
		      0);
		for (size_t times = 0; times <= i; times++)
			take(traps[i]);
		send_self(signals[i]);
	}
	return 0;
}
