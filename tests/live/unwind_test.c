/* The frames of programs whose calls are known, however they were built. */
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "live/live.h"
#include "live/unwind.h"

#define CHAINS live__workload("call_chains")
#define PLAIN  " main play plain inner wait_here "

#define BUILD(compiler, ...) RUN_OK(compiler, "-O2", "-D_GNU_SOURCE", "-pthread", __VA_ARGS__)

/*
 * On arm64 a frame record is at the bottom of its frame, so it lies beneath an array, and does not tell the stack pointer, which makes one more frame a guess. The vDSO has no CFI, musl comes to main() by jumps alone, and Go reads the clock in another function.
 */
#ifdef __aarch64__
#define BIG_ARRAY   " truncated: play big_array inner wait_here "
#define JIT_CHAIN   " main play? jit? [jit] inner wait_here "
#define VDSO_CALLER " main play read_clock clock_gettime? "
#define MUSL_ROOT   " root: libc"
#define GO_CLOCK    " runtime.walltime "
#else
#define BIG_ARRAY   " truncated: big_array inner wait_here "
#define JIT_CHAIN   " main play jit? [jit] inner wait_here "
#define VDSO_CALLER " main play read_clock clock_gettime "
#define MUSL_ROOT   " root: _start? "
#define GO_CLOCK    " time.now clock_gettime "
#endif

static const char source[] = TEST_SOURCE_DIR "/workloads/call_chains.c";
static const char go_source[] = TEST_SOURCE_DIR "/workloads/call_chains.go";

static bool has_index(const json_t *row, const char *key, size_t index)
{
	rows__for_each(item, row__get(row, key)) {
		if ((size_t)json_integer_value(item) == index)
			return true;
	}
	return false;
}

/* " root: _start main guessed? ": why it ended, and the user frames, outermost first. */
static const char *describe(const json_t *row)
{
	const json_t *frames = row__get(row, "frames");
	const char *text = test__format(" %s: ", row__str(row, "ended"));

	for (size_t i = 0; i < json_array_size(frames) && !has_index(row, "kernel", i); i++) {
		text = test__format("%s%s%s ", text, json_string_value(json_array_get(frames, i)),
				    has_index(row, "guessed", i) ? "?" : "");
	}
	return text;
}

/* The stack with the most time among those of a view that have some text. */
static const char *find_stack(const char *view, const char *text)
{
	const char *found = NULL;
	int64_t most = -1;

	rows__for_each(row, WEFT_ROWS("stacks", view)) {
		if (!row__is_null(row, "ended") && row__int(row, "total_ns") > most &&
		    strstr(describe(row), text)) {
			most = row__int(row, "total_ns");
			found = describe(row);
		}
	}
	if (!found)
		FAIL("no stack has '%s'", text);
	return found;
}

static void expect_whole(const char *chain, const char *stack)
{
	EXPECT_CONTAINS(" root: ", stack);
	EXPECT_CONTAINS(chain, stack);
}

static const char *wait_of(const char *program, const char *scene)
{
	unwind__record(ARGV("--", program, scene));
	return find_stack("--off-cpu", " wait_here");
}

static void expect_plain_chain(const char *program)
{
	const char *stack = wait_of(program, "plain");

	expect_whole(PLAIN, stack);
	EXPECT_CONTAINS(" root: _start ", stack);
	EXPECT_FALSE(strchr(stack, '?'));
}

TEST(unwinds_through_the_lazy_binder)
{
	int64_t in_binder_ns = 0, whole_ns = 0;

	RECORD("-g", "--", "env", "LD_BIND_NOT=1", live__workload("lazy"));
	rows__for_each(row, WEFT_ROWS("stacks", "--on-cpu")) {
		const char *stack = row__is_null(row, "ended") ? "" : describe(row);

		if (!strstr(stack, " t_inner ") || strstr(stack, "clearerr"))
			continue;
		EXPECT_EQ(NULL, strstr(stack, " t_inner t_inner "));
		in_binder_ns += row__int(row, "total_ns");
		if (strstr(stack, " root: ") && strstr(stack, " main t_outer t_inner "))
			whole_ns += row__int(row, "total_ns");
	}
	EXPECT_GT(in_binder_ns, 100 * MS);
	EXPECT_GT(whole_ns, in_binder_ns / 10 * 9);
}

TEST(unwinds_threads_handlers_and_odd_frames)
{
	static const char script[] = "for scene in plain realigned in_handler on_signal_stack "
				     "ends_in_call in_thread in_clone in_vfork odd endless jit "
				     "big_array; do $0 $scene; done";
	static const char *const whole[] = {
		PLAIN,
		" main play realigned inner wait_here ",
		" main play in_handler interrupted ",
		" main play ends_in_call never_returns inner wait_here ",
		" thread_main inner wait_here ",
		" clone_main inner wait_here ",
		" main play in_clone ",
		" main play in_vfork ",
		" main play odd odd_cfi inner wait_here ",
		JIT_CHAIN,
	};

	unwind__record(ARGV("--", "sh", "-c", script, CHAINS));
	for (size_t i = 0; i < ARRAY_SIZE(whole); i++)
		EXPECT_CONTAINS(" root: ", find_stack("--off-cpu", whole[i]));
	EXPECT_CONTAINS(" root: ", find_stack("--off-cpu", "in_clone clone "));
	EXPECT_CONTAINS(" root: ", find_stack("--off-cpu", "in_vfork vfork "));
	expect_whole(" handler inner wait_here ",
		     find_stack("--off-cpu", " play on_signal_stack in_handler interrupted "));
	find_stack("--off-cpu", " bad-frame: endless_cfi inner wait_here ");
	find_stack("--off-cpu", BIG_ARRAY);
}

TEST(a_stack_goes_on_from_a_signal_stack_at_attach_too)
{
	struct command *program = command__start(ARGV(CHAINS, "on_signal_stack", "stop"));

	while (!strstr(test__read_file(test__format("/proc/%d/stat", program->pid), NULL), ") T "))
		usleep(10000);
	unwind__record(ARGV("-p", test__format("%d", program->pid), "-d", "20ms"));
	expect_whole(" main play on_signal_stack in_handler ",
		     find_stack("--off-cpu", " handler "));
}

TEST_HOST(a_fiber_has_a_root)
{
	expect_whole(" inner wait_here ", wait_of(CHAINS, "in_fiber"));
}

TEST_HOST(libunwind_gives_a_second_opinion)
{
	const char *own;

	RECORD("--raw", "-g", "--", CHAINS, "in_handler");
	RUN_OK("cp", CAPTURE, "other.data");
	WEFT_OK("seal");
	WEFT_OK("seal", "--unwinder", "libunwind", "other.data");
	own = WEFT_OK("stacks", "--json")->out;
	EXPECT_STREQ(own, WEFT_OK("stacks", "--json", "other.data")->out);
	RECORD("--unwinder", "libunwind", "--", CHAINS, "plain");
	expect_whole(PLAIN, find_stack("--off-cpu", " wait_here"));
	EXPECT_EQ(2, TRY_RECORD("--unwinder", "gdb", "--", "true")->status);
}

TEST_HOST(a_larger_copy_reaches_past_a_large_array)
{
	unwind__record(ARGV("--stack-size", "256K", "--", CHAINS, "big_array"));
	expect_whole(" main play big_array inner wait_here ", find_stack("--off-cpu", "wait_here"));
}

TEST_HOST(too_many_frames_are_truncated)
{
	EXPECT_CONTAINS(" truncated: recurse recurse ", wait_of(CHAINS, "too_deep"));
}

TEST_HOST(every_way_of_linking_gives_the_same_chain)
{
	static const char *const linkers[] = { "-fuse-ld=bfd", "-fuse-ld=lld" };
	static const char *const kinds[] = { "-pie", "-no-pie", "-static", "-static-pie",
					     "-Wl,--no-eh-frame-hdr" };
	static const char main_source[] = "int play(int, char **);\n"
					  "int main(int c, char **v) { return !!play(c, v); }\n";

	test__write_file("main.c", main_source, strlen(main_source));
	BUILD("gcc", "-c", "-fPIE", source, "-o", "program.o");
	BUILD("gcc", "-c", "-fPIC", "-DAS_LIBRARY", source, "-o", "library.o");
	for (size_t i = 0; i < ARRAY_SIZE(linkers); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(kinds); j++) {
			BUILD("gcc", linkers[i], kinds[j], "program.o", "-o", "program");
			expect_plain_chain("./program");
		}
		BUILD("gcc", linkers[i], "-shared", "library.o", "-o", "library.so");
		BUILD("gcc", linkers[i], "main.c", test__path("library.so"), "-o", "program");
		expect_plain_chain("./program");
	}
}

TEST_HOST(libunwind_needs_no_eh_frame_hdr)
{
	BUILD("gcc", "-Wl,--no-eh-frame-hdr", source, "-o", "program");
	expect_whole(" main play odd odd_cfi inner wait_here ", wait_of("./program", "odd"));
}

TEST_HOST(debug_frame_serves_from_the_file_or_its_debug_file)
{
	BUILD("gcc", "-g", "-gz", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", source,
	      "-o", "program");
	EXPECT_CONTAINS(".debug_frame", RUN_OK("readelf", "-SW", "program")->out);
	expect_plain_chain("./program");

	RUN_OK("objcopy", "--only-keep-debug", "program", "program.debug");
	RUN_OK("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program");
	expect_plain_chain("./program");
}

/* musl has no CFI, so its callers are guessed. */
TEST_HOST(musl_gives_the_same_chain)
{
	static const char *const kinds[] = { "-pie", "-static" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *stack;

		BUILD("musl-gcc", kinds[i], source, "-o", "program");
		stack = wait_of("./program", "plain");
		EXPECT_CONTAINS(MUSL_ROOT, stack);
		EXPECT_CONTAINS(" main play plain inner wait_here? nanosleep? ", stack);
		expect_whole(" main play in_handler interrupted ",
			     wait_of("./program", "in_handler"));
	}
	EXPECT_CONTAINS(" root: __clone? start thread_main inner wait_here? ",
			wait_of("./program", "in_thread"));
}

TEST_HOST(samples_go_through_the_vdso)
{
	int64_t in_vdso = 0;

	unwind__record(ARGV("-F", "999", "--", CHAINS, "read_clock"));
	rows__for_each(row, WEFT_ROWS("stacks", "--on-cpu")) {
		if (!strstr(json__text(row__get(row, "binaries")), "vdso"))
			continue;
		in_vdso += row__int(row, "count");
		expect_whole(" _start ", describe(row));
#ifndef __aarch64__
		EXPECT_FALSE(strchr(describe(row), '?'));
#endif
	}
	EXPECT_GE(in_vdso, 20);
	find_stack("--on-cpu", VDSO_CALLER);
}

TEST_HOST(go_is_whole_with_debug_frame_and_without)
{
	const char *cache = test__format("GOCACHE=%s", test__path("cache"));
	const char *home = test__format("HOME=%s", test__dir());

	RUN_OK("env", cache, home, "go", "build", "-o", "program", go_source);
	unwind__record(ARGV("-F", "999", "--", "./program"));
	expect_whole(" runtime.main main.main main.outer main.inner syscall.Nanosleep ",
		     find_stack("--off-cpu", "syscall.Nanosleep"));
	expect_whole(" main.outer main.inner runtime.ReadMemStats ",
		     find_stack("--on-cpu", " runtime.systemstack runtime."));
	expect_whole(" main.outer main.inner time.Now ", find_stack("--on-cpu", GO_CLOCK));

	RUN_OK("env", cache, home, "go", "build", "-ldflags=-w", "-o", "program", go_source);
	unwind__record(ARGV("-F", "999", "--", "./program"));
	expect_whole(" runtime.main main.main main.outer main.inner syscall.Nanosleep ",
		     find_stack("--off-cpu", "syscall.Nanosleep"));
	expect_whole(" main.outer main.inner main.spin ", find_stack("--on-cpu", "main.spin"));
}

TEST_HOST(a_32_bit_task_has_one_frame)
{
	int stacks = 0;

	unwind__record(ARGV("--stack-on", "fault", "--", live__workload("syscalls_32"), "1"));
	rows__for_each(row, WEFT_ROWS("stacks", "--faults")) {
		if (!strstr(json__text(row__get(row, "binaries")), "syscalls_32"))
			continue;
		stacks++;
		EXPECT_STREQ("no-cfi", row__str(row, "ended"));
		EXPECT_EQ(1, rows__count(row__get(row, "frames")) -
				     rows__count(row__get(row, "kernel")));
	}
	EXPECT_GT(stacks, 0);
}
