/* Java's frames, against those of jstack, in each release that is at hand. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "live/attach.h"
#include "live/runtimes.h"

#define JAVA	     "/usr/bin/java"
#define JVMS_MAX     16
#define PARKED_COUNT 11
#define LONG_NAME    "p-with-a-name-longer-than-the-kernel-keeps"

/* The second keeps the tools from spending longer on compiling themselves than on their work. */
#define TOOL_FLAGS "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1"

#define for_each_java(java) \
	for (const char *const *java = runtimes__programs("openjdk", JAVA); *java; java++)

struct jvms {
	struct command *all[JVMS_MAX];
	size_t count;
	const char *pids;
};

static void compile(const char *source)
{
	RUN_OK("javac", TOOL_FLAGS, "-d", ".", runtimes__source(source));
}

static void add_jvm(struct jvms *jvms, struct command *jvm)
{
	ASSERT_LT(jvms->count, JVMS_MAX);
	jvms->pids = test__format("%s%s%d", jvms->pids ?: "", jvms->count ? "," : "", jvm->pid);
	jvms->all[jvms->count++] = jvm;
}

static void await_ready(const struct jvms *jvms)
{
	for (size_t i = 0; i < jvms->count; i++)
		command__await_output(jvms->all[i], "ready");
}

static void let_finish(const struct jvms *jvms)
{
	live__open_gate();
	for (size_t i = 0; i < jvms->count; i++)
		command__require_success(command__wait(jvms->all[i]));
}

static const char *dump_threads(const char *java, const char *pid)
{
	const char *jstack = test__format("%.*sjstack", (int)(basename(java) - java), java);

	return RUN_OK(jstack, TOOL_FLAGS, pid)->out;
}

/* From "at a.B.c(java.base@17/B.java:7)" to "a.B.c (B.java:7)". */
static const char *frame_of_line(const char *line)
{
	char function[256], place[256];
	const char *file;

	ASSERT_EQ(2, sscanf(line, "\tat %255[^(](%255[^)]", function, place));
	file = basename(place);
	if (!strcmp(file, "Unknown Source"))
		return test__format("%s (:0)", function);
	/* jstack gives no file for a native method. Those here are in the file of their class. */
	if (!strcmp(file, "Native Method")) {
		const char *dot = strrchr(function, '.');
		const char *class = (char *)memrchr(function, '.', (size_t)(dot - function)) + 1;

		return test__format("%s (%.*s.java:0)", function, (int)(dot - class), class);
	}
	return test__format("%s (%s%s)", function, file, strchr(file, ':') ? "" : ":0");
}

/* A thread's paragraph has its innermost frame first. */
static const char *frames_of_paragraph(const char *paragraph)
{
	const char *end = strstr(paragraph, "\n\n"), *frames = "";

	for (const char *at = paragraph; (at = strstr(at + 1, "\tat ")) && at < end;)
		frames = test__format("%s%s%s", frame_of_line(at), *frames ? " > " : "", frames);
	return frames;
}

/* The stack that a thread has kept to the end, which is its longest wait but for a slow warm-up. */
static const json_t *stack_like(const char *pid, const char *name, const char *frames)
{
	const json_t *longest = NULL;

	rows__for_each(row, WEFT_ROWS("stacks", "--off-cpu", "--pid", pid, "--comm", name)) {
		if (!strcmp(frames, runtimes__managed_frames(row)) &&
		    !strstr(json__text(row), "[waiting for CPU]"))
			return row;
		longest = longest ?: row;
	}
	if (!longest)
		FAIL("no stack is of a thread named %s", name);
	return longest;
}

/* The function is among the frames, and has one of the row's marks. */
static bool is_marked(const json_t *row, const char *mark, const char *function)
{
	rows__for_each(place, row__get(row, mark)) {
		const json_t *frame = json_array_get(row__get(row, "frames"),
						     (size_t)json_integer_value(place));

		if (strstr(json_string_value(frame), function))
			return true;
	}
	return false;
}

static void expect_in_order(const json_t *row, const char *outer, const char *native,
			    const char *inner)
{
	const char *rest = strstr(json__text(row__get(row, "frames")), outer) ?: "";

	EXPECT_CONTAINS(inner, strstr(rest, native) ?: "");
}

/* What shows that each thread is in the kind of frame that it is there for. */
static void expect_kind_of_frames(const char *name, const json_t *row)
{
	EXPECT_TRUE(is_marked(row, "folded", "$$Lambda"));
	EXPECT_FALSE(is_marked(row, "folded", "Parked.lambda$start$"));
	if (strstr("p-optimized p-quick p-looping p-deoptimized", name))
		EXPECT_TRUE(is_marked(row, "inlined", "Parked.inner"));
	if (!strcmp(name, "p-initializer"))
		expect_in_order(row, "Class.forName0", "JVM_FindClassFromCaller", "<clinit>");
}

static void expect_frames_of_jstack(const char *dump, const char *pid)
{
	int count = 0;

	for (const char *at = dump; (at = strstr(at + 1, "\n\"p-")); count++) {
		const char *name = test__format("%.*s", (int)strcspn(at + 2, "\""), at + 2);
		const char *frames = frames_of_paragraph(at + 1);
		const json_t *row = stack_like(pid, name, frames);

		EXPECT_STREQ(frames, runtimes__managed_frames(row));
		EXPECT_STREQ("root", row__str(row, "ended"));
		expect_kind_of_frames(name, row);
	}
	EXPECT_EQ(PARKED_COUNT, count);
	EXPECT_CONTAINS(LONG_NAME, json__text(WEFT_ROWS("report", "--by", "thread", "--pid", pid)));
}

/* Its older frames may still be on the heap. */
static void expect_virtual_thread(void)
{
	const json_t *row = runtimes__stack_in("--off-cpu", "Parked.pinned");

	expect_in_order(row, "Parked.pinned", "Parked.rest", "parkOnCarrierThread");
	if (strcmp(row__str(row, "ended"), "bad-runtime") != 0) {
		EXPECT_STREQ("root", row__str(row, "ended"));
		expect_in_order(row, "ForkJoinWorkerThread.run", "enterSpecial", "Parked.pinned");
	}
}

/* jstack comes first: the threads have not run since, and so were asleep at the attach. */
TEST_HOST(java_threads_that_sleep_at_the_attach_have_the_frames_of_jstack)
{
	const char *dumps[JVMS_MAX];
	struct jvms jvms = { 0 };

	compile("Parked.java");
	for_each_java(java)
		add_jvm(&jvms, command__start(ARGV(*java, "-Xbatch", "Parked")));
	await_ready(&jvms);
	for (size_t i = 0; i < jvms.count; i++)
		dumps[i] = dump_threads(runtimes__programs("openjdk", JAVA)[i],
					attach__id(jvms.all[i]->pid));
	RECORD("-g", "-p", jvms.pids, "-d", "100ms");
	let_finish(&jvms);
	for (size_t i = 0; i < jvms.count; i++) {
		expect_frames_of_jstack(dumps[i], attach__id(jvms.all[i]->pid));
		if (strstr(dumps[i], "Carrying virtual thread"))
			expect_virtual_thread();
	}
}

TEST_HOST(a_java_command_has_the_frames_of_jstack)
{
	compile("Parked.java");
	for_each_java(java) {
		struct command *weft = START_RECORD("-g", "--raw", "--", "sh", "-c",
						    "echo $$ >pid; exec $0 -Xbatch Parked", *java);
		const char *dump, *pid;

		command__await_output(weft, "ready");
		pid = RUN_OK("xargs", "-a", "pid", "printf", "%s")->out;
		dump = dump_threads(*java, pid);
		live__open_gate();
		command__require_success(command__wait(weft));
		ASSERT_EQ(0, remove("gate"));
		WEFT_OK("seal");
		expect_frames_of_jstack(dump, pid);
	}
}

/* Each of Busy's methods has one caller, whose name is the start of its own. */
static void expect_true_callers(const json_t *row)
{
	const char *caller = NULL;

	rows__for_each(frame, row__get(row, "frames")) {
		const char *function = json_string_value(frame), *name, *last;

		if (strncmp(function, "Busy", strlen("Busy")) != 0 || strchr(function, '<'))
			continue;
		name = strchr(function, '.') + 1;
		last = strrchr(name, '_');
		if (caller)
			EXPECT_STREQ(last ? test__format("%.*s", (int)(last - name), name) : "main",
				     caller);
		else if (!strcmp(row__str(row, "ended"), "root"))
			EXPECT_STREQ("main", name);
		caller = name;
	}
}

TEST_HOST(samples_of_java_have_their_true_callers_wherever_they_fall)
{
	compile("Busy.java");
	for_each_java(java) {
		/* Interpreted and compiled methods call each other, and none is inlined. */
		RECORD("-g", "-F", "4999", "--", *java, "-XX:-Inline", "-XX:CompileCommand=quiet",
		       "-XX:CompileCommand=exclude,Busy::a_c", "Busy");
		rows__for_each(row, WEFT_ROWS("stacks", "--on-cpu"))
			expect_true_callers(row);
		EXPECT_CONTAINS("Busy.a_e",
				runtimes__managed_frames(
					runtimes__stack_in("--on-cpu", "os::javaTimeNanos")));
		EXPECT_GT(runtimes__whole_percent("--on-cpu"), 90);
	}
}

TEST_HOST(samples_of_java_have_their_true_callers_under_zgc)
{
	compile("Busy.java");
	RECORD("-g", "-F", "4999", "--", JAVA, "-XX:+UseZGC", "-Xmx32m", "-XX:-Inline", "Busy");
	rows__for_each(row, WEFT_ROWS("stacks", "--on-cpu"))
		expect_true_callers(row);
	EXPECT_GT(runtimes__whole_percent("--on-cpu"), 90);
}

static int count_of(const char *text, const char *word)
{
	int count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}

/* Returns how many of the calls have a name. */
static int expect_own_names(pid_t pid)
{
	int64_t calls = 0;
	int named = 0;

	rows__for_each(row, WEFT_ROWS("stacks", "--syscalls", "--pid", attach__id(pid))) {
		const char *frames = runtimes__managed_frames(row), *act = strstr(frames, ".act");
		int class, method, line;

		if (!strstr(frames, "Churn.touch"))
			continue;
		calls += row__int(row, "count");
		if (!act)
			continue;
		/* NOLINTNEXTLINE(cert-err34-c) */
		ASSERT_EQ(3, sscanf(act - 3, "%d.act%d (:%d)", &class, &method, &line));
		EXPECT_EQ(MAX(MAX(class, method), line) % 10 + 1,
			  count_of(frames, "Churn.descend"));
		EXPECT_EQ(1, row__int(row, "count"));
		named++;
	}
	EXPECT_EQ(30, calls);
	return named;
}

TEST_HOST(java_code_that_takes_the_place_of_other_code_never_has_its_name)
{
	struct jvms jvms = { 0 };
	struct command *weft;

	compile("Churn.java");
	for_each_java(java) {
		add_jvm(&jvms, command__start(ARGV(*java, "-Xint", "-XX:+UseSerialGC", "Churn")));
		add_jvm(&jvms,
			command__start(ARGV(*java, "-Xcomp", "-XX:+UseSerialGC",
					    "-XX:CompileCommand=compileonly,Mould*::*", "Churn")));
	}
	await_ready(&jvms);
	weft = ATTACH("-g", "--stack-on", "syscall:access", "--stack-on", "syscall:faccessat", "-p",
		      jvms.pids);
	let_finish(&jvms);
	attach__finish(weft);
	for (size_t i = 0; i < jvms.count; i++)
		EXPECT_GT(expect_own_names(jvms.all[i]->pid), 0);
}

TEST_HOST(a_hotspot_that_is_not_known_gets_one_line)
{
	static const char source[] =
		"int major = 99;\n"
		"void *code = &code, *types[5], *gHotSpotVMTypes = types;\n"
		"void *fields[3][6] = {\n"
		"	{ \"Abstract_VM_Version\", \"_vm_major_version\", 0, (void *)1, 0, &major },\n"
		"	{ \"AbstractInterpreter\", \"_code\", 0, (void *)1, 0, &code },\n"
		"}, *gHotSpotVMStructs = fields;\n"
		"int usleep(unsigned int);\n"
		"int main(void) { return usleep(300000); }\n";
	const char *message = "future is HotSpot 99.0.0, and gets only native frames";
	const char *said;

	test__write_file("future.c", source, strlen(source));
	RUN_OK("cc", "-rdynamic", "-o", "future", "future.c");
	said = strstr(RECORD("-g", "--", "sh", "-c", "./future & ./future; wait")->err, message);
	ASSERT_TRUE(said);
	EXPECT_FALSE(strstr(said + 1, message));
	EXPECT_STREQ("", runtimes__managed_frames(runtimes__stack_in("--off-cpu", "usleep")));
}

TEST_HOST(an_idle_selector_waits_for_no_lock)
{
	static const char source[] =
		"class Idle {\n"
		"	public static void main(String[] none) throws Exception {\n"
		"		var selector = java.nio.channels.Selector.open();\n"
		"		var poller = new Thread(() -> { try { selector.select(); } catch (Exception e) {} });\n"
		"		poller.setDaemon(true);\n"
		"		poller.start();\n"
		"		Thread.sleep(1000);\n"
		"	}\n"
		"}\n";

	test__write_file("Idle.java", source, strlen(source));
	RECORD("-g", "--", JAVA, "Idle.java");
	EXPECT_CONTAINS("lockAndDoSelect", WEFT_OK("stacks", "--off-cpu", "--json")->out);
	EXPECT_FALSE(
		strstr(json__text(rows__with_str(REPORT("finding"), "kind", "lock")), "epoll"));
}
