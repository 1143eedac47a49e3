#include <fcntl.h>
#include <unistd.h>

#include "harness/harness.h"
#include "seal/branch_namer.h"
#include "symbols/files.h"
#include "symbols/matching.h"

#define LOADED_AT 0x555500000000
#define PROGRAM	  2

static uint64_t address_of(struct binary *binary, const char *function)
{
	struct hashmap matches = { 0 };
	const struct symtab *symtab;
	uint64_t offset;

	ASSERT_EQ(0, binary__symtab(binary, &symtab));
	ASSERT_EQ(1, symtab__match(symtab, function, &matches));
	ASSERT_TRUE(binary__code_offset(binary, hashmap__next(&matches, NULL)->key, 1, &offset));
	hashmap__clear(&matches, NULL);
	return LOADED_AT + offset;
}

static struct binaries *hold_own_program(struct names *names)
{
	const char *path = test__keep(realpath("/proc/self/exe", NULL));
	const int fd = open(path, O_RDONLY);
	struct binaries *binaries;
	struct stamp stamp;

	ASSERT_TRUE(stamp__read(&stamp, fd));
	close(fd);
	ASSERT_EQ(0, binaries__new(&(struct binaries_opts){ 0 }, &binaries));
	ASSERT_EQ(0, binaries__hold(binaries,
				    &(struct mapped_file){ PROGRAM, path, stamp.size,
							   stamp.mtime_ns, (uint32_t)getpid() },
				    names));
	return binaries;
}

TEST(hardware_branches_are_named_from_the_mappings)
{
	const struct mapping mapping = { LOADED_AT, LOADED_AT + (1 << 30), 0, PROGRAM };
	struct names held = { 0 };
	struct branch_namer namer = { hold_own_program(&held) };
	struct binary *binary = binaries__get(namer.binaries, PROGRAM);
	struct ev_branch call = { address_of(binary, "main") + 4, address_of(binary, "test__dir") };
	struct ev_branch back = { call.to + 1, call.from + 5 }, stray = { 0x1000, 0x2000 };
	struct address_space space = { 0 };
	const struct task task = { .space = &space };

	ASSERT_EQ(1, mappings__map(&space.mappings, &mapping));
	ASSERT_EQ(0, branch_namer__name(&namer, &task, &call));
	ASSERT_EQ(0, branch_namer__name(&namer, &task, &back));
	ASSERT_EQ(0, branch_namer__name(&namer, &task, &stray));
	EXPECT_STREQ("main", names__find(&namer.names, NAME_FUNCTION, call.from_function));
	EXPECT_STREQ("test__dir", names__find(&namer.names, NAME_FUNCTION, call.to_function));
	EXPECT_EQ(BRANCH_TO_START, call.flags);
	EXPECT_EQ(call.from_function, back.to_function);
	EXPECT_EQ(0, back.flags);
	EXPECT_EQ(0, stray.from_function | stray.to_function);

	mappings__clear(&space.mappings);
	binaries__delete(namer.binaries);
	branch_namer__clear(&namer);
	names__clear(&held);
}
