/* Address spaces, and the unwinder on stacks that are made up and files that are damaged. */
#include <Zydis/Zydis.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch/x86/arch_regs.h"
#include "arch/x86/x86.h"
#include "base/util.h"
#include "capture/stacks.h"
#include "symbols/internal.h"
#include "unit/samples.h"
#include "unwind/native/cfi.h"
#include "unwind/unwinder.h"

#define STACK	0x7000000UL
#define JIT	0x5000000UL
#define LIBRARY 0x1000000UL
#define WORDS	1024

static int map(struct mappings *space, uint64_t start, uint64_t end, uint64_t offset,
	       uint32_t binary)
{
	return mappings__map(space, &(struct mapping){ start, end, offset, binary });
}

static const char *list(const struct mappings *space)
{
	const char *text = "";

	mappings__for_each(space, mapping) {
		text = test__format("%s%lu-%lu:%u+%lu ", text, mapping->start, mapping->end,
				    mapping->binary, mapping->offset);
	}
	return text;
}

TEST(a_mapping_takes_the_place_of_what_it_overlaps)
{
	struct mappings space = { 0 }, child = { 0 };

	EXPECT_EQ(1, map(&space, 10, 50, 100, 2));
	EXPECT_EQ(0, map(&space, 20, 30, 110, 2));
	EXPECT_EQ(1, map(&space, 20, 30, 0, 3));
	ASSERT_EQ(0, mappings__copy(&child, &space));
	EXPECT_EQ(1, map(&space, 15, 40, 0, 4));
	EXPECT_STREQ("10-15:2+100 15-40:4+0 40-50:2+130 ", list(&space));
	EXPECT_STREQ("10-20:2+100 20-30:3+0 30-50:2+120 ", list(&child));
	EXPECT_EQ(4, mappings__find(&space, 39)->binary);
	EXPECT_FALSE(mappings__find(&space, 9) || mappings__find(&space, 50));
	mappings__clear(&space);
	mappings__clear(&child);
}

struct scene {
	struct binaries *binaries;
	struct unwinder *unwinder;
	struct mappings space;
	uint64_t words[WORDS];
	struct stack_copy copy;
	struct user_stack stack;
};

/* A task in JIT code, with a stack of zeros, and a library that is mapped but not held. */
static struct scene *scene__new(void)
{
	struct scene *s = calloc(1, sizeof(*s));

	ASSERT_TRUE(s);
	ASSERT_EQ(0, binaries__new(&(struct binaries_opts){ 0 }, &s->binaries));
	ASSERT_EQ(0, unwinder__new(arch__native(), s->binaries, &s->unwinder));
	map(&s->space, JIT, JIT + STACK_PAGE, 0, BINARY_NONE);
	map(&s->space, LIBRARY, LIBRARY + MIB, 0, SAMPLE_NUMBER);
	s->copy = (struct stack_copy){
		.extent.start = STACK,
		.bytes = (const char *)s->words,
		.size = sizeof(s->words),
	};
	x86_frames.read_state(&(struct user_regs){ .ip = JIT, .sp = STACK, .bp = STACK + 16 },
			      &s->copy.state);
	return s;
}

static void scene__delete(struct scene *s)
{
	mappings__clear(&s->space);
	unwinder__delete(s->unwinder);
	binaries__delete(s->binaries);
	free(s);
}

/* Why the stack ended, and how many frames it has. */
static const char *walk(struct scene *s)
{
	ASSERT_EQ(0, unwinder__walk(s->unwinder, &s->space, &s->copy, &s->stack));
	return test__format("%s %u", stack_end__name(s->stack.ended), s->stack.count);
}

static bool is_cached(struct scene *s)
{
	return unwinder__walk_cached(s->unwinder, &s->space, &s->copy, &s->stack);
}

TEST(a_frame_pointer_must_look_like_one)
{
	struct scene *s = scene__new();

	s->words[3] = s->words[513] = JIT + 8;
	s->words[2] = STACK + 512 * 8;
	EXPECT_STREQ("no-cfi 3", walk(s));
	EXPECT_EQ(JIT | FRAME_EXACT, s->stack.frames[0]);
	EXPECT_EQ((JIT + 8) | FRAME_BY_POINTER, s->stack.frames[1]);

	s->copy.extent.holes[0] = 2;
	EXPECT_STREQ("truncated 2", walk(s));
	s->copy.extent.holes[0] = 0;
	s->words[513] = STACK; /* no code */
	EXPECT_STREQ("no-cfi 2", walk(s));
	s->words[2] = STACK + 16; /* not rising */
	EXPECT_STREQ("no-cfi 2", walk(s));
	s->words[2] = STACK + WORDS * 8;
	EXPECT_STREQ("no-cfi 2", walk(s));
	s->copy.cut = true;
	EXPECT_STREQ("truncated 2", walk(s));
	s->words[2]++; /* not aligned */
	EXPECT_STREQ("no-cfi 2", walk(s));
	scene__delete(s);
}

TEST(the_cache_knows_of_a_missing_file_but_waits_for_a_mapping)
{
	struct scene *s = scene__new();

	s->copy.state.registers.values[X86_RIP] = LIBRARY;
	EXPECT_FALSE(is_cached(s));
	EXPECT_STREQ("no-file 1", walk(s));
	EXPECT_TRUE(is_cached(s));
	EXPECT_EQ(END_NO_FILE, s->stack.ended);

	s->copy.state.registers.values[X86_RIP] = 1;
	EXPECT_STREQ("no-file 1", walk(s));
	EXPECT_FALSE(is_cached(s));
	scene__delete(s);
}

TEST(a_copy_whose_sizes_do_not_add_up_is_refused)
{
	static const char text[sizeof(struct user_regs) + sizeof(struct stack_extent) + 24];
	struct event event = { .text = text, .text_size = sizeof(text) };
	struct stack_copy copy;

	event.raw_stack = (struct ev_raw_stack){ .copy_size = sizeof(text) - 8,
						 .kernel_frames = 1 };
	ASSERT_TRUE(stack_copy__from_event(&copy, arch__native(), &event));
	EXPECT_EQ(16, copy.size);
	event.raw_stack.kernel_frames = 2;
	EXPECT_FALSE(stack_copy__from_event(&copy, arch__native(), &event));
	event.raw_stack.copy_size = 8;
	EXPECT_FALSE(stack_copy__from_event(&copy, arch__native(), &event));
}

static GElf_Shdr section_of(const char *path, const char *name)
{
	GElf_Shdr header;

	ASSERT_TRUE(
		gelf_getshdr(elf_file__section(binary__file(sample__open(path)), name), &header));
	return header;
}

/* Walks from all over the code, on a stack full of addresses in it, and counts the ends. */
static void walk_everywhere(const char *path, const GElf_Shdr *text, unsigned int *seed,
			    unsigned int ends[STACK_ENDS])
{
	const struct mapped_file file = sample__mapped(path);
	struct scene *s = scene__new();

	sample__hold(s->binaries, &file);
	for (size_t i = 0; i < WORDS; i++) {
		s->words[i] = rand_r(seed) % 4 ?
				      LIBRARY + text->sh_offset + rand_r(seed) % text->sh_size :
				      STACK + rand_r(seed) % WORDS * 8;
	}
	for (uint64_t at = rand_r(seed) % 16; at < text->sh_size; at += 16) {
		s->copy.state.registers.values[X86_RIP] = LIBRARY + text->sh_offset + at;
		ASSERT_EQ(0, (at & 16 ? unwinder__walk : unwinder__walk_reference)(
				     s->unwinder, &s->space, &s->copy, &s->stack));
		ASSERT_TRUE(s->stack.ended > END_UNSEALED && s->stack.ended < STACK_ENDS);
		ends[s->stack.ended]++;
		for (unsigned int i = 0; i < s->stack.count; i++)
			ASSERT_TRUE(mappings__find(&s->space, FRAME_ADDRESS(s->stack.frames[i])));
	}
	scene__delete(s);
}

static void damage(const char *section, const char *option)
{
	static const char source[] = TEST_SOURCE_DIR "/workloads/call_chains.c";
	const unsigned int rounds = 100;
	unsigned int ends[STACK_ENDS] = { 0 };
	GElf_Shdr text, table;

	RUN_OK("gcc", "-O2", "-g", "-D_GNU_SOURCE", option, source, "-o", "intact");
	text = section_of("intact", ".text");
	table = section_of("intact", section);
	for (unsigned int round = 0; round < rounds; round++) {
		unsigned int seed = round;
		size_t size;
		char *image = test__read_file("intact", &size);

		for (unsigned int i = 0; i <= round % 16; i++)
			image[table.sh_offset + rand_r(&seed) % table.sh_size] =
				(char)rand_r(&seed);
		/* Now and then the section headers too, which come last. */
		for (unsigned int i = 0; round % 4 == 3 && i < 16; i++)
			image[size - 1 - rand_r(&seed) % 2048] = (char)rand_r(&seed);
		unlink("damaged");
		test__write_file("damaged", image, size);
		walk_everywhere("damaged", &text, &seed, ends);
	}
	EXPECT_GT(ends[END_ROOT], 0);
	EXPECT_GT(ends[END_NO_CFI], 0);
	EXPECT_GT(ends[END_BAD_FRAME], 0);
}

TEST(a_damaged_eh_frame_only_ends_stacks)
{
	damage(".eh_frame", "-fasynchronous-unwind-tables");
}

TEST(a_damaged_eh_frame_hdr_only_ends_stacks)
{
	damage(".eh_frame_hdr", "-fasynchronous-unwind-tables");
}

TEST(a_damaged_debug_frame_only_ends_stacks)
{
	damage(".debug_frame", "-fno-asynchronous-unwind-tables");
}

/* The guesses that musl's frames depend on, held against the CFI of a program that has some. */
static void expect_scans_to_agree(const char *path)
{
	struct binary *binary = sample__open(path);
	const GElf_Shdr text = section_of(path, ".text");
	const Elf_Data *data = section_data(elf_file__section(binary__file(binary), ".text"));
	struct code code = { .image = data->d_buf, .size = data->d_size, .started = true };
	unsigned int calls = 0, guessed = 0, wrong = 0;
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	struct cfi *cfi;

	ASSERT_EQ(0, cfi__new(&arch_x86, binary, &cfi));
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (unsigned int seen = 0;
	     ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.image + code.at,
							code.size - code.at, &instruction));) {
		struct rule known, guess;

		code.at += instruction.length;
		if (instruction.mnemonic != ZYDIS_MNEMONIC_CALL || seen++ % 8)
			continue;
		cfi__find_rule(cfi, (struct frame_place){ text.sh_offset + code.at - 1, true },
			       &known);
		if (known.kind != RULE_RECIPES || known.guessed || known.cfa.base != X86_RSP)
			continue;
		calls++;
		if (!x86__scanned_rule(&code, &guess))
			continue;
		guessed++;
		wrong += guess.cfa.offset != known.cfa.offset;
	}
	printf("%u calls, %u guessed, %u wrongly\n", calls, guessed, wrong);
	EXPECT_GT(guessed, calls / 2);
	EXPECT_LE(wrong, guessed / 100);
	cfi__delete(cfi);
}

TEST(scanning_code_agrees_with_cfi)
{
	RUN_OK("cp", "/usr/bin/perl", ".");
	expect_scans_to_agree("perl");
}

TEST(thousands_of_mappings_replace_each_other_as_in_a_plain_array)
{
	enum {
		PAGES = 4096
	};
	static uint64_t offsets[PAGES];
	struct mappings space = { 0 }, copy = { 0 };
	unsigned int seed = 1;

	for (uint64_t turn = 1; turn < 20000; turn++) {
		const uint64_t start = (uint64_t)rand_r(&seed) % PAGES;
		const uint64_t size = turn % 3000 ? 1 + (uint64_t)rand_r(&seed) % 4 : 1000;
		const struct mapping mapping = { start, MIN(start + size, PAGES), turn << 16, 2 };

		ASSERT_EQ(1, mappings__map(&space, &mapping));
		for (uint64_t at = start; at < mapping.end; at++)
			offsets[at] = mapping.offset + at - start;
	}
	ASSERT_EQ(0, mappings__copy(&copy, &space));
	EXPECT_GT(mappings__count(&copy), 1000);
	for (uint64_t at = 0; at < PAGES; at++) {
		const struct mapping *found = mappings__find(&copy, at);

		ASSERT_EQ(offsets[at], found ? found->offset + at - found->start : 0);
		ASSERT_TRUE(!found || mappings__previous(&copy, found->end) == found);
	}
	mappings__clear(&space);
	mappings__clear(&copy);
}
