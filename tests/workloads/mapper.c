/*
 * Comes by executable memory in many ways, and sleeps beneath a frame in it.
 *
 * mapper generate		in each way to generate code
 * mapper copy HOW [wait]	in a copy of its own code: "mmap", "mremap" or "memfd"
 * mapper library PATH HOW	the same, in this file built as a library
 * mapper crowd			in code that several threads generate at once
 * mapper named [thread]	in generated code that it names in /tmp/perf-PID.map, unless $NAMELESS is set
 * mapper many COUNT		after making so many mappings of its own file
 * mapper threads COUNT	in so many threads, until it is killed
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/personality.h>
#include <sys/shm.h>

#include "assembly.h"
#include "workload.h"

#if __has_attribute(noipa)
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls", "no-omit-frame-pointer")))
#else
#define FRAME __attribute__((noinline, disable_tail_calls))
#endif

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define READ_EXEC  (PROT_READ | PROT_EXEC)

#define QUOTED(x) #x
#define TEXT(x)	  QUOTED(x)

#define CROWD	     4
#define CROWD_ROUNDS 200

#define I386_MPROTECT 125

static long long nap_ns = 20 * MS;

static FRAME void nap(void)
{
	sleep_ns(nap_ns);
}

static char *map_memory(size_t pages, int protection, int flags)
{
	char *memory = mmap(NULL, pages * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1,
			    0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static char *map_file(void *at, int fd, int protection, int flags)
{
	char *memory = mmap(at, PAGE, protection, flags, fd, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static FRAME void run(char *generated)
{
	((void (*)(void (*)(void)))generated)(nap);
}

/* An advice that differs keeps two mappings from merging. */
static FRAME void protect_several(void)
{
	char *memory = map_memory(3, READ_WRITE, 0);

	CHECK(!madvise(memory + PAGE, PAGE, MADV_DONTDUMP));
	write_code(memory + 2 * PAGE);
	CHECK(!mprotect(memory, 3 * PAGE, READ_EXEC));
	run(memory + 2 * PAGE);
}

static FRAME void protect_in_part(void)
{
	char *memory = write_code(map_memory(3, READ_WRITE, 0));

	CHECK(!munmap(memory + PAGE, PAGE));
	CHECK(mprotect(memory, 3 * PAGE, READ_EXEC) && errno == ENOMEM);
	run(memory);
}

#ifdef __x86_64__
static FRAME void protect_as_i386(void)
{
	char *memory = write_code(map_memory(1, READ_WRITE, MAP_32BIT));
	long result = I386_MPROTECT;

	asm volatile("int $0x80"
		     : "+a"(result)
		     : "b"(memory), "c"(PAGE), "d"(READ_EXEC)
		     : "memory", "r8", "r9", "r10", "r11");
	CHECK(!result);
	run(memory);
}
#endif

static FRAME void move_and_grow(void)
{
	char *memory = map_memory(1, READ_WRITE | PROT_EXEC, 0), *to = map_memory(2, PROT_NONE, 0);

	CHECK(mremap(memory, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
	run(write_code(to + PAGE));
}

static FRAME void attach_segment(void)
{
	const int id = shmget(IPC_PRIVATE, PAGE, 0700);
	char *memory = shmat(id, NULL, SHM_EXEC);

	CHECK(!shmctl(id, IPC_RMID, NULL) && memory != MAP_FAILED);
	run(write_code(memory));
}

static FRAME void imply_exec(void)
{
	const int before = personality(READ_IMPLIES_EXEC);
	char *memory = map_memory(1, READ_WRITE, 0);

	CHECK(before >= 0 && personality((unsigned long)before) >= 0);
	run(write_code(memory));
}

static FRAME void map_twice(void)
{
	const int fd = memfd_create("code", 0);

	CHECK(!ftruncate(fd, PAGE));
	write_code(map_file(NULL, fd, READ_WRITE, MAP_SHARED));
	run(map_file(NULL, fd, READ_EXEC, MAP_SHARED));
}

static FRAME void map_cache(void)
{
	const int fd = open("code.cache", O_RDWR | O_CREAT, 0700);

	CHECK(write(fd, calling_code, sizeof(calling_code)) == sizeof(calling_code));
	run(map_file(NULL, fd, READ_EXEC, MAP_PRIVATE));
}

/* As a JIT does that has reserved its range. */
static FRAME void protect_a_piece(void)
{
	char *memory = write_code(map_memory(3, READ_WRITE, 0) + PAGE);

	CHECK(!mprotect(memory, PAGE, READ_EXEC));
	run(memory);
}

/* The advice keeps it apart from its neighbours, so that the mprotect moves no bounds. */
static FRAME void take_over(void)
{
	char *memory = map_file(NULL, open("/proc/self/exe", O_RDONLY), READ_EXEC, MAP_PRIVATE);

	CHECK(!munmap(memory, PAGE));
	map_file(memory, -1, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
	CHECK(!madvise(memory, PAGE, MADV_DONTFORK));
	write_code(memory);
	CHECK(!mprotect(memory, PAGE, READ_EXEC));
	run(memory);
}

#ifdef __aarch64__
/* The kernel leaves a gap after the loader's code, where its segments are aligned for large pages. */
static FRAME void fill_gap(void)
{
	char *at = (char *)getauxval(AT_BASE), *memory;

	do {
		at += PAGE;
		memory = mmap(at, PAGE, READ_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	} while (memory == MAP_FAILED && errno == EEXIST);
	CHECK(memory == at);
	while (mmap(at += PAGE, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
		    -1, 0) != MAP_FAILED &&
	       at - memory < 2 * PAGE_MAX)
		;
	CHECK(!mprotect(write_code(memory), PAGE, READ_EXEC));
	run(memory);
}
#endif

static FRAME void generate(void)
{
	protect_several();
	protect_in_part();
#ifdef __x86_64__
	protect_as_i386();
#endif
	move_and_grow();
	attach_segment();
	imply_exec();
	map_twice();
	map_cache();
	protect_a_piece();
	take_over();
#ifdef __aarch64__
	fill_gap();
#endif
}

/* A section that fills its page. */
static FRAME __attribute__((section("paged"), aligned(PAGE_MAX))) void hot(void)
{
	nap();
}
asm(".pushsection paged, \"ax\"; .subsection 1; .balign " TEXT(PAGE_MAX) "; .popsection");

void copy(const char *how, bool wait);

FRAME void copy(const char *how, bool wait)
{
	char *page = (char *)hot, *memory = memcpy(map_memory(1, READ_WRITE, 0), page, PAGE);

	if (!strcmp(how, "mremap")) {
		CHECK(!mprotect(memory, PAGE, READ_EXEC));
		CHECK(mremap(memory, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
	} else if (!strcmp(how, "memfd")) {
		const int fd = memfd_create("text", 0);

		CHECK(write(fd, memory, PAGE) == (ssize_t)PAGE);
		map_file(page, fd, READ_EXEC, MAP_SHARED | MAP_FIXED);
	} else {
		memcpy(map_file(page, -1, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED),
		       memory, PAGE);
		CHECK(!mprotect(page, PAGE, READ_EXEC));
	}
	if (wait)
		CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
	hot();
	if (!wait)
		return;
	for (;;)
		hot();
}

static void copy_library(const char *path, const char *how)
{
	void (*its_copy)(const char *how, bool wait) = dlsym(dlopen(path, RTLD_NOW), "copy");

	CHECK(its_copy);
	its_copy(how, false);
}

static void *generate_often(void *unused)
{
	for (int i = 0; i < CROWD_ROUNDS; i++) {
		char *memory = write_code(map_memory(1, READ_WRITE, 0));

		CHECK(!mprotect(memory, PAGE, READ_EXEC));
		run(memory);
	}
	return unused;
}

static void crowd(void)
{
	pthread_t threads[CROWD];

	nap_ns = MS / 10;
	for (int i = 0; i < CROWD; i++)
		threads[i] = start_thread(generate_often, NULL);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
}

static void name(const char *generated)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	CHECK(map);
	fprintf(map, "%lx %zx generated\n", (unsigned long)generated, sizeof(calling_code));
	CHECK(!fclose(map));
}

/* As a JVM does, it writes the names last. */
static void *run_named(void *unused)
{
	char *memory = write_code(map_memory(1, READ_WRITE | PROT_EXEC, 0));

	nap_ns = 300 * MS;
	run(memory);
	if (!getenv("NAMELESS"))
		name(memory);
	return unused;
}

static void map_many(long count)
{
	const int fd = open("/proc/self/exe", O_RDONLY);

	while (count--)
		map_file(NULL, fd, READ_EXEC, MAP_PRIVATE);
	nap();
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/* The main thread leaves, since then each of the others could speak for the address space. */
static void start_many(long count)
{
	while (count--)
		start_thread(rest, NULL);
	puts("ready");
	fflush(stdout);
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "generate"))
		generate();
	else if (!strcmp(scene, "copy"))
		copy(argv[2], argc > 3);
	else if (!strcmp(scene, "library"))
		copy_library(argv[2], argv[3]);
	else if (!strcmp(scene, "crowd"))
		crowd();
	else if (!strcmp(scene, "named") && argc > 2)
		pthread_join(start_thread(run_named, NULL), NULL);
	else if (!strcmp(scene, "named"))
		run_named(NULL);
	else if (!strcmp(scene, "many"))
		map_many(strtol(argv[2], NULL, 10));
	else if (!strcmp(scene, "threads"))
		start_many(strtol(argv[2], NULL, 10));
	else
		nap();
	return 0;
}
