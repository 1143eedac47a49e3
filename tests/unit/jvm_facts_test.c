/* HotSpot's tables, in a library that is still being loaded. This process stands in for the JVM. */
#include <errno.h>
#include <unistd.h>

#include "harness/harness.h"
#include "unwind/runtimes/jvm/facts.h"

#define FILE_BYTES 0x2323232323232323

struct entry {
	const char *type, *name, *declared_as;
	uint64_t is_static, offset;
	const void *address;
};

struct library {
	const struct entry *fields, *types;
	uint64_t interpreter;
	uint32_t major;
	struct entry entries[3];
};

static struct jvm_facts facts = { offsetof(struct library, fields),
				  offsetof(struct library, types) };
static struct runtime_build build = { .facts = &facts };

static void relocate(struct library *library)
{
	*library = (struct library){ library->entries, &library->entries[2], .major = 11,
				     .entries = { { "AbstractInterpreter", "_code", "", 1, 0,
						    &library->interpreter },
						  { "Abstract_VM_Version", "_vm_major_version", "",
						    1, 0, &library->major } } };
}

static int read_facts(const struct library *library)
{
	return jvm__read_facts(&build, &(struct process_memory){ .tid = (uint32_t)getpid() },
			       (uintptr_t)library);
}

TEST(a_jvm_is_judged_only_once_its_own_tables_are_there)
{
	struct library first, second = { .interpreter = FILE_BYTES };

	relocate(&first);
	EXPECT_EQ(-EAGAIN, read_facts(&first));
	EXPECT_EQ(-EAGAIN, read_facts(&second));

	relocate(&second);
	second.interpreter = 1;
	EXPECT_EQ(-ENOTSUP, read_facts(&second));
	EXPECT_STREQ("11.0.0", build.version);
}

TEST(an_address_that_is_not_yet_relocated_is_not_kept)
{
	struct library library;

	relocate(&library);
	library.entries[0].address = (const void *)offsetof(struct library, interpreter);
	EXPECT_EQ(-EAGAIN, read_facts(&library));

	relocate(&library);
	library.interpreter = 1;
	EXPECT_EQ(-ENOTSUP, read_facts(&library));
}
