/* The names that come as text: the kernel's and a JIT's. */
#include <stdio.h>

#include "base/util.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"
#include "unit/samples.h"

static struct kallsyms *load_kallsyms(const char *text)
{
	struct kallsyms *kallsyms;

	write_text("kallsyms", text);
	ASSERT_EQ(0, kallsyms__load("kallsyms", &kallsyms));
	return test__keep(kallsyms);
}

TEST(kallsyms_names_the_kernel_modules_and_bpf)
{
	const struct kallsyms *k = load_kallsyms(
		"ffffffff81000000 T __sched_text_start\n"
		"ffffffff81000000 t __schedule\n"
		"ffffffff81000100 t __do_sys_getpid\n"
		"ffffffff81000100 T __ia32_sys_getpid\n"
		"ffffffff81000100 T __x64_sys_getpid\n"
		"ffffffff81000200 T _etext\n"
		"ffffffff81000300 D jiffies\n"
		"\nnonsense\n1\n1 \n"
		"ffffffffc0200000 t nvme_irq\t[nvme]\n"
		"ffffffffc0001000 t bpf_prog_12ab_on_switch\t[bpf]");

	EXPECT_FALSE(kallsyms__find(k, 0xffffffff80ffffff));
	EXPECT_STREQ("__schedule", kallsyms__find(k, 0xffffffff810000ff));
	EXPECT_STREQ("__x64_sys_getpid", kallsyms__find(k, 0xffffffff81000100));
	EXPECT_FALSE(kallsyms__find(k, 0xffffffff81000300));
	EXPECT_STREQ("bpf_prog_12ab_on_switch", kallsyms__find(k, 0xffffffffc0001010));
	EXPECT_FALSE(kallsyms__find(k, 0xffffffffc0100000));
	EXPECT_STREQ("nvme_irq", kallsyms__find(k, 0xffffffffc0200010));
}

TEST(hidden_kernel_addresses_name_nothing)
{
	EXPECT_FALSE(kallsyms__find(load_kallsyms("0000000000000000 T schedule\n"), 0x10));
}

/* The name at an address for process 100, which is 5 in its own namespace; or "?". */
static const char *jit_name(uint64_t address, uint64_t since_ns)
{
	const struct jit_map_opts opts = {
		.sysroot = test__dir(), .pid = 100, .ns_pid = 5, .since_ns = since_ns
	};
	struct jit_map *map;

	ASSERT_EQ(0, jit_map__load(&opts, &map));
	return jit_map__find(test__keep(map), address) ?: "?";
}

TEST(a_jit_map_gives_the_last_name_of_an_address)
{
	SHELL("mkdir tmp");
	write_text("tmp/perf-100.map", "\xef\xbb\xbf"
				       "1000 100 old\n"
				       "0x2000 0x10 LazyCompile:*run app.js:3\r\n"
				       "garbage\n\n3000\n3000 10 \n-1 10 minus\n3000 1x0 bad\n"
				       "ffffffffffffffff 4000 wraps\n"
				       "1040 10 covered\n"
				       "1020 40 new");
	EXPECT_STREQ("old", jit_name(0x1000, 0));
	EXPECT_STREQ("new", jit_name(0x1044, 0));
	EXPECT_STREQ("old", jit_name(0x1060, 0));
	EXPECT_STREQ("?", jit_name(0x1100, 0));
	EXPECT_STREQ("LazyCompile:*run app.js:3", jit_name(0x200f, 0));
	EXPECT_STREQ("?", jit_name(0x3000, 0));
}

TEST(a_jit_map_is_a_regular_file_of_this_process)
{
	const uint64_t now = clock_ns(CLOCK_REALTIME);

	EXPECT_STREQ("?", jit_name(0x10, now));
	SHELL("mkdir tmp; echo 10 1 jitted >tmp/real; ln -s real tmp/perf-100.map;"
	      "mkfifo tmp/perf-5.map");
	EXPECT_STREQ("?", jit_name(0x10, now));
	SHELL("mv tmp/real tmp/perf-5.map");
	EXPECT_STREQ("jitted", jit_name(0x10, now));
	SHELL("touch -d '1 hour ago' tmp/perf-5.map");
	EXPECT_STREQ("?", jit_name(0x10, now));
}

TEST(a_containers_jit_map_is_in_its_own_tmp)
{
	struct jit_map_opts opts = { .ns_pid = 5 };
	struct jit_map *map;

	SHELL("mkdir -p root/tmp; echo 10 1 contained >root/tmp/perf-5.map");
	opts.pid = (uint32_t)start_in_root("root");
	ASSERT_EQ(0, jit_map__load(&opts, &map));
	EXPECT_STREQ("contained", jit_map__find(map, 0x10));
	jit_map__delete(map);
}

TEST(a_jit_map_that_cannot_be_read_says_so)
{
	SHELL("mkdir tmp; truncate -s 2G tmp/perf-100.map");
	ASSERT_TRUE(freopen("messages", "w", stderr));
	EXPECT_STREQ("?", jit_name(0x10, 0));
	fflush(stderr);
	EXPECT_CONTAINS("cannot read the perf map of process 100: File too large",
			RUN_OK("cat", "messages")->out);
}
