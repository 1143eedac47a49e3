/* Makes a 32-bit getppid from a 64-bit program, and a syscall whose number no kernel has. */
#include "workload.h"

#define I386_GETPPID 64L

int main(void)
{
#ifdef __aarch64__
	/* There a program has only the one ABI. */
	const long result = getppid();

#else
	long result;

	asm volatile("int $0x80" : "=a"(result) : "a"(I386_GETPPID) : "r8", "r9", "r10", "r11");
#endif
	CHECK(result > 0);
	CHECK(syscall(100000) < 0 && errno == ENOSYS);
	return 0;
}
