/*
 * Passes static probes of the provider "shop", whose notes are written as <sys/sdt.h> writes them.
 * With "gate", it waits for that file first. With "loop COUNT", it only times pairs of probes.
 */
#include <setjmp.h>
#include <stdint.h>

#include "workload.h"

#define PROBE(name, semaphore, arguments, ...)                                 \
	__asm__ volatile("990: nop\n"                                          \
			 ".pushsection .note.stapsdt,\"\",\"note\"\n"          \
			 ".balign 4\n"                                         \
			 ".4byte 992f-991f, 994f-993f, 3\n"                    \
			 "991: .asciz \"stapsdt\"\n"                           \
			 "992: .balign 4\n"                                    \
			 "993: .8byte 990b, 0, " #semaphore "\n"               \
			 ".asciz \"shop\", \"" #name "\", \"" arguments "\"\n" \
			 "994: .balign 4\n"                                    \
			 ".popsection"                                         \
			 :                                                     \
			 : __VA_ARGS__                                         \
			 : "memory")

__attribute__((used, section(".probes"))) volatile unsigned short order_semaphore;
__attribute__((used)) int stock[4] = { 10, 11, -12, 13 };

/* Nothing reads it, so its page is not mapped when the probe wants it. */
static const char untouched[64 * PAGE_MAX] __attribute__((aligned(32 * PAGE_MAX))) = "untouched";

static jmp_buf on_error;

void order(const char *text, long long ns);

/* A negative time is an error. */
__attribute__((noinline)) void order(const char *text, long long ns)
{
	if (order_semaphore)
		PROBE(order__start, order_semaphore, "8@%0", "nor"(text));
	PROBE(pack_begin, 0, "", );
	if (ns < 0)
		longjmp(on_error, 1);
	sleep_ns(ns);
	PROBE(pack_end, 0, "", );
	if (order_semaphore)
		PROBE(order__done, order_semaphore, "8@%0", "nor"(text));
}

static void fail_and_idle(void)
{
	if (!setjmp(on_error))
		order("fails", -1);
	sleep_ns(300 * MS);
}

static void pass_values(void)
{
#ifdef __aarch64__
	PROBE(numbers, 0, "-4@%w0 1@%1 -8@-7 -4@[%2, 8] -4@[%2, %3, lsl 2] 8@%4 8@d0", "r"(-5),
	      "r"(0x1fe), "r"(stock), "r"(3L), "r"(UINT64_MAX));
#else
	PROBE(numbers, 0, "-4@%k0 1@%b1 -8@$-7 -4@8+stock(%%rip) -4@4(%2,%3,4) 8@%4 8@%%xmm0",
	      "r"(-5), "q"(0x1fe), "r"(stock), "r"(2L), "r"(UINT64_MAX));
#endif
	PROBE(strings, 0, "8@%0 8@%1 8@%2 8@%3 8@%4", "r"("12345"), "r"("123456"), "r"(NULL),
	      "r"(8L), "r"(untouched));
}

static void loop(long count)
{
	const long long start_ns = now_ns();

	for (long i = 0; i < count; i++) {
		PROBE(tick__start, 0, "8@%0", "r"("select 1"));
		PROBE(tick__done, 0, "", );
	}
	printf("{\"pair_ns\": %lld}\n", (now_ns() - start_ns) / count);
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		loop(strtol(argv[2], NULL, 10));
		return 0;
	}
	if (argc == 2) {
		puts("ready");
		fflush(stdout);
		await_file(argv[1]);
	}
	pass_values();
	order("quick", 0);
	fail_and_idle();
	order("=slow \"\033[2J\" </script>\xff", 60 * MS);
	fail_and_idle();
	return 0;
}
