/* Finding the very file that was mapped, and surviving whatever it holds. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "capture/event.h"
#include "symbols/files.h"
#include "unit/samples.h"

#define PAGE 4096

/* Returns the address of hidden(). "other" has another name for it, of the same length. */
static uint64_t build_pair(const char *compiler)
{
	sample__build(compiler, "lib");
	sample__build(test__format("%s -Dhidden=unseen", compiler), "other");
	SHELL("touch -d 2001-01-01 lib");
	return sample__address("lib", "hidden");
}

static void map_here(struct mapped_file *file, const char *path)
{
	const int fd = open(path, O_RDONLY);
	const void *start = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);

	ASSERT_NE(MAP_FAILED, start);
	close(fd);
	file->pid = (uint32_t)getpid();
	file->start = (uintptr_t)start;
	file->end = file->start + PAGE;
}

TEST(a_held_file_outlives_its_path)
{
	const uint64_t hidden = build_pair("gcc");
	const struct mapped_file file = sample__mapped("lib");
	struct binaries *binaries = sample__binaries(NULL);
	struct names *names = sample__names();

	ASSERT_EQ(0, binaries__hold(binaries, &file, names));
	EXPECT_STREQ(sample__build_id("lib"), names__find(names, NAME_BUILD_ID, SAMPLE_NUMBER));
	SHELL("mv other lib");
	EXPECT_STREQ("hidden", name_at(binaries__get(binaries, SAMPLE_NUMBER), hidden));
}

TEST(a_file_that_is_gone_is_reached_through_its_mapping)
{
	const uint64_t hidden = build_pair("gcc");
	struct mapped_file file = sample__mapped("lib");

	if (geteuid())
		SKIP("needs root");
	map_here(&file, "lib");
	SHELL("mv lib renamed");
	EXPECT_STREQ("hidden", name_at(sample__hold(sample__binaries(NULL), &file), hidden));
	SHELL("mv renamed lib; mv other lib");
	EXPECT_STREQ("hidden", name_at(sample__hold(sample__binaries(NULL), &file), hidden));
}

TEST(a_twin_that_was_mapped_in_its_place_is_not_taken)
{
	const uint64_t hidden = build_pair("gcc");
	struct mapped_file file;

	SHELL("truncate -s 64K lib other; touch -r lib other");
	file = sample__mapped("lib");
	map_here(&file, "other");
	EXPECT_STREQ("hidden", name_at(sample__hold(sample__binaries(NULL), &file), hidden));
}

TEST(what_took_a_files_place_is_not_held)
{
	static const char *const cases[][2] = {
		{ "mv other lib", "file has changed" },
		{ "rm lib; mkfifo lib", "file has changed" },
		{ "rm lib", "file not found" },
	};
	struct mapped_file file;

	build_pair("gcc");
	file = sample__mapped("lib");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct binaries *binaries = sample__binaries(NULL);

		SHELL(cases[i][0]);
		EXPECT_FALSE(sample__hold(binaries, &file));
		EXPECT_STREQ(cases[i][1], binaries__why_not(binaries, SAMPLE_NUMBER));
	}
}

TEST(a_file_that_is_overwritten_is_given_up)
{
	const uint64_t hidden = build_pair("gcc");
	const struct mapped_file file = sample__mapped("lib");
	struct binaries *binaries = sample__binaries(NULL);
	struct binary *binary = sample__hold(binaries, &file);

	SHELL("touch lib");
	EXPECT_EQ(binary, binaries__get(binaries, SAMPLE_NUMBER));
	SHELL("cat other >lib");
	EXPECT_STREQ("?", name_at(binary, hidden));
	EXPECT_FALSE(binaries__get(binaries, SAMPLE_NUMBER));
	EXPECT_STREQ("file was overwritten", binaries__why_not(binaries, SAMPLE_NUMBER));
}

TEST(one_file_under_two_numbers_is_one_binary)
{
	struct binaries *binaries = sample__binaries(NULL);
	struct mapped_file file;
	struct binary *first;

	sample__build("gcc", "lib");
	file = sample__mapped("lib");
	first = sample__hold(binaries, &file);
	ASSERT_TRUE(first);
	file.number++;
	EXPECT_EQ(first, sample__hold(binaries, &file));
}

TEST(a_containers_root_outlives_its_processes)
{
	const uint64_t hidden = build_pair("gcc");
	struct binaries *binaries = sample__binaries(NULL);
	struct mapped_file first, late;

	SHELL("mkdir -p root/opt root/usr/lib/debug/opt; mv other root/opt/first;"
	      "cp lib root/usr/lib/debug/opt/lib.dbg; ln -s /opt root/link;"
	      "objcopy -S --add-gnu-debuglink=root/usr/lib/debug/opt/lib.dbg lib root/opt/late");
	first = sample__mapped("root/opt/first");
	first.path = "/link/first";
	first.mount_ns = 42;
	first.pid = (uint32_t)start_in_root("root");
	EXPECT_STREQ("unseen", name_at(sample__hold(binaries, &first), hidden));
	kill((pid_t)first.pid, SIGKILL);
	waitpid((pid_t)first.pid, NULL, 0);

	late = sample__mapped("root/opt/late");
	late.path = "/opt/late";
	late.number++;
	late.mount_ns = 43;
	EXPECT_FALSE(sample__hold(binaries, &late));
	late.mount_ns = 42;
	EXPECT_STREQ("hidden", name_at(sample__hold(binaries, &late), hidden));
}

/* Looks for /opt/lib as a later seal would, with --sysroot root and --debug-dir debug. */
static struct binary *find_later(enum name_kind kind, const char *value)
{
	static const char *const dirs[] = { "debug", NULL };
	struct binaries *binaries = sample__binaries(&(struct binaries_opts){ "root", dirs });
	struct names *names = sample__names();

	ASSERT_EQ(0, names__set(names, NAME_BINARY, SAMPLE_NUMBER, "/opt/lib"));
	ASSERT_EQ(0, names__set(names, kind, SAMPLE_NUMBER, value));
	binaries__use_names(binaries, names);
	return binaries__get(binaries, SAMPLE_NUMBER);
}

TEST(a_later_seal_goes_by_build_id)
{
	const uint64_t hidden = build_pair("gcc");
	const char *id = sample__build_id("lib");

	SHELL("mkdir -p root/opt debug; cp lib root/opt");
	EXPECT_STREQ("hidden", name_at(find_later(NAME_BUILD_ID, id), hidden));
	SHELL("cp other root/opt/lib; cp other debug/lib");
	EXPECT_FALSE(find_later(NAME_BUILD_ID, id));
	SHELL("objcopy --only-keep-debug lib debug/lib");
	EXPECT_FALSE(find_later(NAME_BUILD_ID, id));
	SHELL("cp lib debug");
	EXPECT_STREQ("hidden", name_at(find_later(NAME_BUILD_ID, id), hidden));
	SHELL(test__format("cd debug; mkdir -p .build-id/%.2s; mv lib .build-id/%.2s/%s", id, id,
			   id + 2));
	EXPECT_STREQ("hidden", name_at(find_later(NAME_BUILD_ID, id), hidden));
}

TEST(without_a_build_id_a_later_seal_goes_by_stamp)
{
	const uint64_t hidden = build_pair("gcc -Wl,--build-id=none");
	const struct mapped_file file = sample__mapped("lib");
	const char *stamp = test__format("%lu:%lu", file.size, file.mtime_ns);

	SHELL("mkdir -p root/opt; cp -p lib root/opt");
	EXPECT_STREQ("hidden", name_at(find_later(NAME_STAMP, stamp), hidden));
	EXPECT_FALSE(find_later(NAME_STAMP, "soon"));
	SHELL("touch root/opt/lib");
	EXPECT_FALSE(find_later(NAME_STAMP, stamp));
}

static bool has_function(struct binary *binary, const char *name)
{
	for (uint64_t address = 0; address < 16 * KIB; address++) {
		if (!strcmp(name, name_at(binary, address)))
			return true;
	}
	return false;
}

TEST(the_vdso_travels_in_the_names)
{
	struct binaries *recorder = sample__binaries(NULL), *later = sample__binaries(NULL);
	struct names *names = sample__names();

	ASSERT_EQ(0, binaries__hold_vdso(recorder, names));
	EXPECT_TRUE(has_function(binaries__get(recorder, BINARY_VDSO), "clock_gettime"));
	binaries__use_names(later, names);
	EXPECT_TRUE(has_function(binaries__get(later, BINARY_VDSO), "clock_gettime"));
	EXPECT_STREQ("[vdso]", binary__path(binaries__get(later, BINARY_VDSO)));
}

/* Asks all that can be asked of the file "damaged". Returns how many addresses had a name. */
static unsigned int examine(uint64_t around)
{
	const struct mapped_file file = sample__mapped("damaged");
	struct binaries *binaries;
	unsigned int named = 0;
	struct binary *binary;

	ASSERT_EQ(0, binaries__new(&(struct binaries_opts){}, &binaries));
	binary = sample__hold(binaries, &file);
	for (uint64_t offset = around - 64; binary && offset < around + 64; offset += 4) {
		struct location found[4];
		uint64_t address = offset;
		int count;

		binary__address(binary, offset, &address);
		count = binary__find_lines(binary, address, found, ARRAY_SIZE(found));
		ASSERT_TRUE(count >= 1 && count <= (int)ARRAY_SIZE(found));
		named += found[0].function != NULL;
	}
	binaries__delete(binaries);
	return named;
}

static void damage_at_random(const char *path, uint64_t around)
{
	const unsigned int rounds = 1000;
	unsigned int seed = 1, survived = 0;
	size_t size;
	const char *whole = test__read_file(path, &size);
	char *copy = test__keep(malloc(size));

	for (unsigned int round = 0; round < rounds; round++) {
		memcpy(copy, whole, size);
		for (unsigned int i = 0; i <= round % 32; i++)
			copy[(size_t)rand_r(&seed) % size] = (char)rand_r(&seed);
		unlink("damaged");
		test__write_file("damaged", copy, round % 10 ? size : (size_t)rand_r(&seed) % size);
		survived += examine(around) > 0;
	}
	/* Otherwise the damage was too light to matter, or too heavy to reach any table. */
	EXPECT_LT(survived, rounds);
	EXPECT_GT(survived, rounds / 4);
}

TEST(damaged_files_only_leave_things_unknown)
{
	/* Without padding, nearly every byte matters. */
	static const char *const compilers[] = { "gcc -Wl,-z,noseparate-code,-z,norelro",
						 "clang -m32 -Wl,-z,noseparate-code,-z,norelro" };

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		sample__build(compilers[i], "lib");
		SHELL("objcopy --only-keep-debug lib debug; xz -f debug;"
		      "objcopy -S --add-section .gnu_debugdata=debug.xz --add-gnu-debuglink=lib lib mini");
		damage_at_random("lib", sample__address("lib", "spot"));
		SHELL("mv lib unlinked");
		damage_at_random("mini", sample__address("unlinked", "spot"));
	}
}

TEST(a_file_may_be_truncated_while_it_is_open)
{
	const uint64_t hidden = build_pair("gcc");
	struct binary *binary = sample__open("lib");
	struct location location;

	EXPECT_STREQ("hidden", name_at(binary, hidden));
	SHELL(": >lib");
	ASSERT_EQ(1, binary__find_lines(binary, hidden, &location, 1));
	EXPECT_STREQ("hidden", location.function);
	EXPECT_FALSE(location.source);
}
