/*
 * Waits in functions with known names. The first argument is the scene. NAPPER gives nap() another
 * name, and PLUGIN makes a library with only that function.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "workload.h"

#ifndef NAPPER
#define NAPPER nap
#endif

/* Has a frame of its own, under its own name: it is neither inlined, cloned nor left by a jump. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls)) static
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static
#endif

FRAME void NAPPER(long long ns)
{
	sleep_ns(ns);
}

#ifdef PLUGIN
void (*const entry)(long long ns) = NAPPER;
#else

static void *run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW), *base;
	void (**entry)(long long ns);

	CHECK(library && (entry = dlsym(library, "entry")));
	base = *entry;
	(*entry)(20 * MS);
	CHECK(!dlclose(library));
	return base;
}

static void *outlive_main(void *path)
{
	sleep_ns(50 * MS);
	return run_plugin(path);
}

FRAME void short_naps(void)
{
	for (int i = 0; i < 20; i++)
		NAPPER(MS / 10);
}

FRAME void long_nap(void)
{
	NAPPER(100 * MS);
}

FRAME void ask_for_parent(void)
{
	for (int i = 0; i < 7; i++)
		syscall(SYS_getppid);
}

FRAME void touch_pages(void)
{
	fault_pages(50);
}

FRAME void burn(void)
{
	spin_ns(100 * MS);
}

FRAME void *await_byte(void *ends)
{
	char byte;

	CHECK(read(((int *)ends)[0], &byte, 1) == 1);
	return NULL;
}

FRAME void send_byte(const int *ends)
{
	CHECK(write(ends[1], "", 1) == 1);
}

static void mix(void)
{
	pthread_t reader;
	int ends[2];

	CHECK(!pipe(ends));
	reader = start_thread(await_byte, ends);
	short_naps();
	long_nap();
	ask_for_parent();
	touch_pages();
	burn();
	send_byte(ends);
	pthread_join(reader, NULL);
}

/* What it plants is in neither the program's file nor its arguments. */
FRAME void keep_secret(void)
{
	volatile char secret[32];

	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = (char)("tfdsfu"[i % 6] - 1);
	NAPPER(10 * MS);
}

/* Runs code that it has made, with a frame pointer, and names it as a JIT does. */
FRAME void run_jit(void)
{
	/* push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "tmp/perf-%d.map", getpid());
	CHECK(page != MAP_FAILED && (map = fopen(path, "w")));
	fprintf(map, "%lx %zx made at run time\n", (unsigned long)page, sizeof(code));
	CHECK(!fclose(map));
	((void (*)(long long, void (*)(long long)))memcpy(page, code, sizeof(code)))(10 * MS,
										     NAPPER);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "plugins")) {
		const void *first = run_plugin(argv[2]);

		printf("{\"same_address\": %s}\n", first == run_plugin(argv[3]) ? "true" : "false");
	} else if (!strcmp(scene, "orphan")) {
		start_thread(outlive_main, argv[2]);
		pthread_exit(NULL);
	} else if (!strcmp(scene, "vanish")) {
		NAPPER(100 * MS);
		CHECK(argc > 2 ? !rename(argv[2], argv[0]) : !unlink(argv[0]));
		long_nap();
	} else if (!strcmp(scene, "asleep")) {
		CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
		NAPPER(20 * SECOND);
	} else if (!strcmp(scene, "mix")) {
		mix();
	} else if (!strcmp(scene, "secret")) {
		keep_secret();
	} else if (!strcmp(scene, "jit")) {
		run_jit();
	} else {
		NAPPER(strcmp(scene, "brief") ? 100 * MS : MS);
	}
	return 0;
}
#endif
