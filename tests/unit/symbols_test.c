/* Each source of a binary's names. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "symbols/demangle.h"
#include "unit/samples.h"

/* Asks a file about an address that its unstripped twin, "full", has a symbol for. */
static const char *name_of(struct binary *binary, const char *symbol)
{
	return name_at(binary, sample__address("full", symbol));
}

static void split_sample(const char *compiler)
{
	sample__build(compiler, "full");
	SHELL("objcopy --only-keep-debug full lib.dbg; strip -o lib full;"
	      "objcopy --add-gnu-debuglink=lib.dbg lib linked");
}

static struct binary *open_with_debug_dir(const char *path)
{
	static const char *const dirs[] = { "missing", "debug", NULL };
	const struct mapped_file file = sample__mapped(path);

	return sample__hold(sample__binaries(&(struct binaries_opts){ .debug_dirs = dirs }), &file);
}

static void move_to_build_id_dir(const char *path, const char *id)
{
	SHELL(test__format("mkdir -p debug/.build-id/%.2s; mv %s debug/.build-id/%.2s/%s.debug", id,
			   path, id, id + 2));
}

TEST(symtab_names_static_functions)
{
	static const char *const compilers[] = { "gcc", "gcc -m32", "clang -fuse-ld=lld" };

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		struct location location;
		struct binary *binary;
		uint64_t hidden;

		sample__build(compilers[i], "full");
		binary = sample__open("full");
		hidden = sample__address("full", "hidden");
		ASSERT_EQ(0, binary__find_function(binary, hidden + 1, &location));
		EXPECT_STREQ("hidden", location.function);
		EXPECT_EQ(hidden, location.start);
		EXPECT_STREQ("exported", name_of(binary, "spot"));
		EXPECT_STREQ("?", name_of(binary, "sink"));
		EXPECT_STREQ("symtab", binary__symbol_source(binary));
	}
}

TEST(offsets_become_the_addresses_of_the_tables)
{
	struct binary *binary;
	uint64_t address, offset;

	sample__build("gcc -Wl,-Ttext-segment=0x400000", "full");
	binary = sample__open("full");
	offset = sample__address("full", "hidden") - 0x400000;
	ASSERT_TRUE(binary__address(binary, offset, &address));
	EXPECT_STREQ("hidden", name_at(binary, address));
	EXPECT_FALSE(binary__address(binary, GIB, &address));
}

TEST(a_stripped_function_never_gets_its_neighbours_name)
{
	struct binary *binary;

	write_text("a.s", ".text\n.globl sized, label\n.type sized, @function\n"
			  "sized: nop\n.size sized, 1\nfirst: nop\nlabel: nop\nsecond: nop\n");
	SHELL("gcc -shared -nostdlib -o full a.s; strip -o lib full");
	binary = sample__open("lib");
	EXPECT_STREQ("sized", name_of(binary, "sized"));
	EXPECT_STREQ("?", name_of(binary, "first"));
	EXPECT_STREQ("?", name_of(binary, "second"));
	EXPECT_STREQ("dynsym", binary__symbol_source(binary));
}

TEST(a_label_reaches_to_the_next_symbol_or_its_sections_end)
{
	struct binary *binary;
	uint64_t base;

	write_text("a.s", ".text\nlabel: .skip 8\nbig: .skip 2\nsmall: .skip 6\nlast: .skip 4\n"
			  ".size big, 6\n.size small, 2\n");
	SHELL("gcc -shared -nostdlib -o full a.s");
	binary = sample__open("full");
	base = sample__address("full", "label");
	EXPECT_STREQ("label", name_at(binary, base + 7));
	EXPECT_STREQ("small", name_at(binary, base + 11));
	EXPECT_STREQ("big", name_at(binary, base + 12));
	EXPECT_STREQ("?", name_at(binary, base + 14));
	EXPECT_STREQ("last", name_at(binary, base + 19));
	EXPECT_STREQ("?", name_at(binary, base + 20));
}

TEST(libc_functions_have_the_names_that_people_call)
{
	static const char *const functions[] = { "read", "write",  "open",  "nanosleep",
						 "free", "malloc", "fopen", "pthread_cond_wait" };
	void *libc = dlopen("libc.so.6", RTLD_LAZY);
	struct binary *binary;
	Dl_info info;

	ASSERT_TRUE(libc && dladdr(dlsym(libc, "read"), &info));
	RUN_OK("cp", info.dli_fname, "libc");
	binary = sample__open("libc");
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const uintptr_t address = (uintptr_t)dlsym(libc, functions[i]);

		EXPECT_STREQ(functions[i], name_at(binary, address - (uintptr_t)info.dli_fbase));
	}
}

TEST(plt_stubs_are_named_for_their_targets)
{
	static const char *const compilers[] = { "gcc", "gcc -fcf-protection -Wl,-z,ibtplt",
						 "gcc -fuse-ld=lld" };

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		split_sample(compilers[i]);
		EXPECT_STREQ("getpid@plt", name_of(sample__open("lib"), "getpid@plt"));
		EXPECT_STREQ("__cxa_finalize@plt",
			     name_of(sample__open("linked"), "__cxa_finalize@plt"));
	}
}

TEST(a_debug_link_is_followed)
{
	struct binary *binary;

	split_sample("gcc");
	binary = sample__open("linked");
	EXPECT_STREQ("hidden", name_of(binary, "hidden"));
	EXPECT_STREQ(test__path("lib.dbg"), binary__symbol_source(binary));

	SHELL("mkdir .debug; mv lib.dbg .debug");
	EXPECT_STREQ("hidden", name_of(sample__open("linked"), "hidden"));

	SHELL("mv .debug debug");
	EXPECT_STREQ("?", name_of(sample__open("linked"), "hidden"));
	EXPECT_STREQ("hidden", name_of(open_with_debug_dir("linked"), "hidden"));
}

TEST(without_a_build_id_a_debug_link_needs_its_crc)
{
	split_sample("gcc -Wl,--build-id=none");
	EXPECT_STREQ("hidden", name_of(sample__open("linked"), "hidden"));
	SHELL("echo >>lib.dbg");
	EXPECT_STREQ("?", name_of(sample__open("linked"), "hidden"));
}

TEST(a_debug_file_is_found_by_build_id)
{
	split_sample("gcc");
	move_to_build_id_dir("lib.dbg", sample__build_id("lib"));
	EXPECT_STREQ("hidden", name_of(open_with_debug_dir("lib"), "hidden"));
}

TEST(a_debug_file_of_another_build_is_never_used)
{
	split_sample("gcc");
	sample__build("gcc -Wl,--build-id=0x12345678", "lib.dbg");
	SHELL("cp lib.dbg other");
	move_to_build_id_dir("other", sample__build_id("lib"));
	EXPECT_STREQ("dynsym", binary__symbol_source(open_with_debug_dir("linked")));
}

TEST(a_fifo_in_place_of_a_debug_file_is_passed_over)
{
	split_sample("gcc");
	SHELL("mkdir .debug; mv lib.dbg .debug; mkfifo lib.dbg");
	EXPECT_STREQ("hidden", name_of(sample__open("linked"), "hidden"));
}

TEST(mini_debug_info_adds_to_dynsym)
{
	struct binary *binary;

	split_sample("gcc");
	SHELL("objcopy -S --keep-symbol=hidden lib.dbg mini; xz mini;"
	      "objcopy --add-section .gnu_debugdata=mini.xz lib");
	binary = sample__open("lib");
	EXPECT_STREQ("hidden", name_of(binary, "hidden"));
	EXPECT_STREQ("exported", name_of(binary, "exported"));
	EXPECT_STREQ("MiniDebugInfo", binary__symbol_source(binary));
}

/* "FUNCTION FILE:LINE" for each frame at the label "spot". */
static const char *lines_at_spot(struct binary *binary, unsigned int room)
{
	struct location found[8];
	const int count = binary__find_lines(binary, sample__address("full", "spot"), found, room);
	const char *text = "";

	for (int i = 0; i < count; i++)
		text = test__format("%s%s%s %s:%u", text, i ? ", " : "", found[i].function,
				    basename(found[i].source ?: "?"), found[i].line);
	return text;
}

TEST(inlined_functions_come_innermost_first)
{
	static const char *const compilers[] = { "gcc", "gcc -gdwarf-4 -gz", "gcc -m32",
						 "gcc -flto", "clang" };
	static const char all[] = "inner sample.c:4, outer sample.c:7, exported sample.c:11";

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		split_sample(compilers[i]);
		EXPECT_STREQ(all, lines_at_spot(sample__open("full"), 8));
		EXPECT_STREQ(all, lines_at_spot(sample__open("linked"), 8));
	}
	EXPECT_STREQ("inner sample.c:4, exported sample.c:11",
		     lines_at_spot(sample__open("full"), 2));
	EXPECT_STREQ("exported sample.c:11", lines_at_spot(sample__open("full"), 1));
	EXPECT_STREQ("exported ?:0", lines_at_spot(sample__open("lib"), 8));
}

TEST(lines_use_the_file_that_dwz_made)
{
	/* libdw refuses a shared file that has only strings, so give it types too. */
	sample__build("gcc -include stdio.h -fno-eliminate-unused-debug-types", "full");
	SHELL("cp full twin; dwz -m shared -M shared full twin");
	EXPECT_STREQ("inner sample.c:4, outer sample.c:7, exported sample.c:11",
		     lines_at_spot(sample__open("full"), 8));
	SHELL("rm shared; mkfifo shared");
	EXPECT_STREQ("exported ?:0", lines_at_spot(sample__open("full"), 8));
}

TEST(inlined_methods_have_their_namespaces)
{
	static const char *const compilers[] = { "g++", "clang++" };

	write_text("a.cc",
		   "namespace db { template <class T> struct Pool {\n"
		   "__attribute__((always_inline)) void take(T) { asm(\"spot: nop\"); } };\n"
		   "void run(int n) { Pool<int>().take(n); } }\n");
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		RUN_OK(compilers[i], "-O1", "-g", "-shared", "-o", "full", "a.cc");
		EXPECT_STREQ("db::Pool<int>::take a.cc:2, db::run a.cc:3",
			     lines_at_spot(sample__open("full"), 8));
	}
}

TEST(symbols_are_demangled)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "i", "i" },
		{ "main.(*Server).run", "main.(*Server).run" },
		{ "read@@GLIBC_2.2.5", "read" },
		{ "_Zbroken", "_Zbroken" },
		{ "_ZN2db4Pool4takeEi.cold", "db::Pool::take" },
		{ "_ZNSt6thread4joinEv@plt", "std::thread::join@plt" },
		{ "_Z3maxIiET_S0_S0_", "max<int>" },
		{ "_ZN3std6thread5sleep17h0123456789abcdefE", "std::thread::sleep" },
		{ "_ZN3app13gr$uf6$$udf$e17h0123456789abcdefE", "app::größe" },
		{ "_ZN30_$LT$a..$u4e16$$u1f980$..b$GT$1f17h0123456789abcdefE",
		  "<a::世🦀::b>::f" },
		{ "_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42",
		  "core::ptr::drop_in_place" },
		{ "_RNvNtCs1234_7mycrate3net6accept", "mycrate::net::accept" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i][1], test__keep(demangle(cases[i][0])));
}

TEST(a_name_that_doubles_at_each_step_is_cut)
{
	const char *symbol = "_Z1fI1AIiiE";
	const char *name;

	for (const char *step = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++)
		symbol = test__format("%sS0_IS%c_S%c_E", symbol, *step, *step);
	name = test__keep(demangle(test__format("%sEvv", symbol)));
	ASSERT_EQ(DEMANGLED_MAX + 3, strlen(name));
	EXPECT_STREQ("...", name + DEMANGLED_MAX);
}
