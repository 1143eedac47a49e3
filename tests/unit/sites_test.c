/* A function's entry is probed on an instruction that the kernel emulates, where that is safe. */
#include <string.h>

#include "arch/x86/x86.h"
#include "base/util.h"
#include "harness/harness.h"

#define START 0x1000

static const char *read_code(const void *file, const struct code_range *range, uint8_t *bytes)
{
	memcpy(bytes, file, range->size);
	return NULL;
}

static struct code_range no_cold_part(const void *file UNUSED, uint64_t address UNUSED)
{
	return (struct code_range){ 0 };
}

/* The code has no byte of 0. */
static void expect_entry(const char *code, uint64_t offset, bool is_stepped)
{
	const struct function_code function = {
		{ START, strlen(code) }, read_code, no_cold_part, code
	};
	struct function_sites found = { 0 };

	ASSERT_EQ(0, x86_probes.find_sites(&function, &found));
	ASSERT_EQ(2, found.sites.count);
	EXPECT_EQ(SITE_ENTRY, found.sites.items[0].flags);
	EXPECT_EQ(START + offset, found.sites.items[0].address);
	EXPECT_EQ(is_stepped, found.entry_is_stepped);
	vec__free(&found.sites);
}

TEST(an_entry_passes_endbr64_for_the_push)
{
	/* endbr64; push rbp; pop rbp; ret */
	expect_entry("\xf3\x0f\x1e\xfa\x55\x5d\xc3", 4, false);
}

TEST(an_entry_passes_gos_check_of_the_stack_for_its_branch)
{
	/* cmp rsp, [r14+16]; jbe 1f; nop; 1: ret */
	expect_entry("\x49\x3b\x66\x10\x76\x01\x90\xc3", 4, false);
	/* lea r12, [rsp-8]; cmp r12, [r14+16]; and the same */
	expect_entry("\x4c\x8d\x64\x24\xf8\x4d\x3b\x66\x10\x76\x01\x90\xc3", 9, false);
}

/* So begins glibc's memmove, and its mempcpy jumps to the second instruction. */
TEST(an_entry_passes_nothing_that_another_function_may_jump_past)
{
	/* mov rax, rdi; cmp rdx, 32; jb 1f; nop; 1: ret */
	expect_entry("\x48\x89\xf8\x48\x83\xfa\x20\x72\x01\x90\xc3", 0, true);
}
