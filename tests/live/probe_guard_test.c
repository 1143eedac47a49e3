/* The probes of --calls do not hurt a program that is overwritten or debugged. */
#include <signal.h>
#include <string.h>

#include "live/attach.h"

static const char source[] =
	"#include <stdio.h>\n#include <unistd.h>\n"
	"__attribute__((noipa)) long price(long x) { return FORMULA; }\n"
	"int main(int argc, char **argv) {\n"
	"	printf(\"%ld\\n\", price(1));\n"
	"	fflush(stdout);\n"
	"	while (argc > 1 && access(\"gate\", F_OK)) usleep(1000 * price(1));\n"
	"}\n";

static void build(const char *name, const char *formula)
{
	live__require_root();
	test__write_file("price.c", source, strlen(source));
	RUN_OK("cc", "-O1", "-g", test__format("-DFORMULA=%s", formula), "price.c", "-o", name);
}

TEST_HOST(a_file_that_is_overwritten_computes_its_new_results)
{
	const struct command *weft;

	build("app", "x*3+1");
	build("new", "x*5+7");
	weft = RECORD("--calls", "./app:price", "--", "sh", "-c", "./app; cat new >app; ./app");
	EXPECT_STREQ("4\n12\n", weft->out);
	EXPECT_CONTAINS("app is being written to", weft->err);
	EXPECT_EQ(1, row__int(rows__only(WEFT_ROWS("calls")), "calls"));
	EXPECT_CONTAINS("lost", WEFT_OK("calls")->err);
}

/* It sets its breakpoint when told to, and holds it until told again. */
static struct command *debug(const struct command *program)
{
	struct command *gdb = command__start(
		ARGV("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-p",
		     attach__id(program->pid), "-ex",
		     "shell echo attached; until [ -e set ]; do sleep 0.02; done", "-ex",
		     "set breakpoint always-inserted on", "-ex", "break *price", "-ex", "continue",
		     "-ex", "shell echo holding; until [ -e leave ]; do sleep 0.02; done", "-ex",
		     "detach"));

	command__await_output(gdb, "attached");
	return gdb;
}

TEST_HOST(a_debugger_that_attaches_has_the_probes_removed)
{
	struct command *program, *weft, *gdb;

	build("app", "x*3+1");
	program = command__start(ARGV("./app", "loop"));
	command__await_output(program, "4");
	weft = ATTACH("--calls", "./app:price", "-p", attach__id(program->pid));
	gdb = debug(program);
	command__await_message(weft, "so its probes are removed");
	RUN_OK("touch", "set");
	command__await_output(gdb, "holding");
	attach__finish(weft);
	RUN_OK("touch", "leave");
	EXPECT_CONTAINS("Breakpoint 1, price", command__wait(gdb)->out);
	live__open_gate();
	EXPECT_EQ(0, command__wait(program)->status);
}

TEST_HOST(a_file_that_is_being_debugged_gets_no_probes)
{
	struct command *program;

	build("app", "x*3+1");
	program = command__start(ARGV("./app", "loop"));
	command__await_output(program, "4");
	debug(program);
	EXPECT_CONTAINS("under a debugger",
			TRY_RECORD("--calls", "./app:price", "--", "true")->err);
}

TEST(a_program_that_copies_the_probes_dies_with_an_explanation)
{
	const struct command *weft =
		TRY_RECORD("--calls", test__format("%s:hot", live__workload("mapper")), "--", "sh",
			   "-c", "ulimit -c 0; exec $0 copy mmap", live__workload("mapper"));

	EXPECT_EQ(128 + SIGTRAP, weft->status);
	EXPECT_CONTAINS("copies the breakpoints", weft->err);
}
