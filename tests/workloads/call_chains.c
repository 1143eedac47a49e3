/*
 * Usage: call_chains SCENE [stop]
 * Waits in wait_here() at the end of a known chain of calls: for 30 ms, or for a debugger's sake in
 * a stop. Tests also build it in other ways, and as a library with AS_LIBRARY.
 */
#include <signal.h>
#include <ucontext.h>

#include "assembly.h"
#include "workload.h"

/* Is called, under its own name, and calls in turn: no tail call. */
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif
#define KEEP(...)                                  \
	({                                         \
		__VA_ARGS__;                       \
		__asm__ volatile("" ::: "memory"); \
	})

static bool stop;

/* In three parts, since a wait whose wakeup the kernel hides is unknown, and has no stack. */
static FRAME void wait_here(void)
{
	const struct timespec span = { 0, 10 * MS };

	for (volatile int left = stop ? 1 : 3; left; left--)
		KEEP(stop ? kill(getpid(), SIGSTOP) : nanosleep(&span, NULL));
}

static FRAME void inner(void)
{
	KEEP(wait_here());
}

static FRAME void plain(void)
{
	KEEP(inner());
}

static FRAME void big_array(void)
{
	char array[128 * 1024];

	memset(array, 1, sizeof(array));
	__asm__ volatile("" : : "r"(array) : "memory");
	KEEP(inner());
}

/* Both an aligned and a growing frame: gcc finds the caller's through a saved register. */
static FRAME void realigned(void)
{
	char aligned[64] __attribute__((aligned(64)));
	char *grown = __builtin_alloca((size_t)getpid() % 64 + 1);

	KEEP(inner());
	__asm__ volatile("" : : "r"(aligned), "r"(grown) : "memory");
}

static FRAME void recurse(int depth)
{
	KEEP(depth ? recurse(depth - 1) : inner());
}

static FRAME void too_deep(void)
{
	KEEP(recurse(2000));
}

static FRAME void handler(int number)
{
	KEEP(inner());
	_exit(number != SIGILL);
}

/* Traps at its first byte, so that the byte before is another function's. */
void interrupted(void);
__asm__(".text\n" FUNCTION(interrupted, ".cfi_startproc\n" INVALID_OPCODE "\n.cfi_endproc"));

static FRAME void in_handler(void)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	CHECK(!sigaction(SIGILL, &action, NULL));
	KEEP(interrupted());
}

static FRAME void on_signal_stack(void)
{
	static char memory[64 * 1024];
	const stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };

	CHECK(!sigaltstack(&stack, NULL));
	KEEP(in_handler());
}

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	inner();
	_exit(0);
}

static FRAME void ends_in_call(void)
{
	never_returns();
}

static FRAME void *thread_main(void *unused)
{
	KEEP(inner());
	return unused;
}

static FRAME void in_thread(void)
{
	CHECK(!pthread_join(start_thread(thread_main, NULL), NULL));
}

static FRAME int clone_main(void *unused)
{
	KEEP(inner());
	return !!unused;
}

/* The parent waits in the syscall of clone, which glibc leaves without CFI. */
static FRAME void in_clone(void)
{
	static char memory[64 * 1024] __attribute__((aligned(16)));

	reap(clone(clone_main, memory + sizeof(memory), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
}

/* The parent waits with its return address in a register. */
static FRAME void in_vfork(void)
{
	/* NOLINTBEGIN(clang-analyzer-*fork) */
	const pid_t pid = vfork();

	if (!pid)
		never_returns();
	/* NOLINTEND(clang-analyzer-*fork) */
	reap(pid);
}

static FRAME void in_fiber(void)
{
#ifdef __GLIBC__
	static char memory[64 * 1024];
	ucontext_t fiber, back;

	CHECK(!getcontext(&fiber));
	fiber.uc_stack = (stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) };
	fiber.uc_link = &back;
	makecontext(&fiber, inner, 0);
	CHECK(!swapcontext(&back, &fiber));
#endif
}

static FRAME void read_clock(void)
{
	const long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 200 * MS;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 10000; i++)
			now_ns();
	}
}

/* Each calls its argument, and has its CFA in an expression: sp + 8 * 2, and an endless loop. */
void odd_cfi(void (*callee)(void));
void endless_cfi(void (*callee)(void));

#ifdef __aarch64__
#define BREG_SP "0x8f"
#define WITH_CFA(expression)                                                                        \
	".cfi_startproc\nstr x30, [sp, #-16]!\n.cfi_offset x30, -16\n.cfi_escape 0x0f, " expression \
	"\nblr x0\nldr x30, [sp], #16\n.cfi_def_cfa sp, 0\n.cfi_restore x30\nret\n.cfi_endproc"
#else
#define BREG_SP "0x77"
#define WITH_CFA(expression)                                       \
	".cfi_startproc\npush %rax\n.cfi_escape 0x0f, " expression \
	"\ncall *%rdi\npop %rax\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc"
#endif

__asm__(".text\n" FUNCTION(odd_cfi, WITH_CFA("6, " BREG_SP ", 0, 0x38, 0x32, 0x1e, 0x22")));
__asm__(".text\n" FUNCTION(endless_cfi, WITH_CFA("5, " BREG_SP ", 0, 0x2f, 0xfd, 0xff")));

static FRAME void odd(void)
{
	KEEP(odd_cfi(inner));
}

static FRAME void endless(void)
{
	KEEP(endless_cfi(inner));
}

static FRAME void jit(void)
{
	void *page = write_code(fault_pages(1));

	CHECK(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	KEEP(((void (*)(void (*)(void)))page)(inner));
}

#define SCENE(function)             \
	{                           \
#function, function \
	}

int play(int argc, char **argv);

FRAME int play(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		SCENE(plain),	   SCENE(big_array),	   SCENE(realigned),	SCENE(too_deep),
		SCENE(in_handler), SCENE(on_signal_stack), SCENE(ends_in_call), SCENE(in_thread),
		SCENE(in_clone),   SCENE(in_vfork),	   SCENE(in_fiber),	SCENE(read_clock),
		SCENE(odd),	   SCENE(endless),	   SCENE(jit),
	};

	stop = argc > 2;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	give_up("a known scene");
}

#ifndef AS_LIBRARY
int main(int argc, char **argv)
{
	exit(play(argc, argv));
}
#endif
