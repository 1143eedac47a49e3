/* What weft reads from the instructions of arm64. Any build does that, so these run everywhere. */
#include <string.h>

#include "arch/arm64/arch_conditions.h"
#include "arch/arm64/arch_regs.h"
#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"
#include "arch/operands.h"
#include "base/util.h"
#include "harness/harness.h"

#define START 0x1000

#define PUSH_FRAME 0xa9be7bfd /* stp x29, x30, [sp, #-32]! */
#define POP_FRAME  0xa8c27bfd
#define SAVE_X19   0xf9000bf3 /* str x19, [sp, #16] */
#define LOAD_X19   0xf9400bf3
#define PUSH_LR	   0xf81f0ffe /* str x30, [sp, #-16]! */
#define POP_LR	   0xf84107fe
#define SET_FP	   0x910003fd
#define ALLOCA	   0xcb2163ff /* sub sp, sp, x1 */
#define RESTORE_SP 0x910003bf
#define CALL	   0x94000010
#define JUMP_AWAY  0x14000400
#define SIGN	   0xd503233f
#define CHECK	   0xd50323bf
#define RETAA	   0xd65f0bff
#define LDXR	   0xc85f7c01
#define STXR	   0xc8027c01
#define TBNZ_AWAY  0xb7f88002 /* tbnz x2, #63 */

#define WORDS(...) (const uint32_t[]){ __VA_ARGS__ }, sizeof((const uint32_t[]){ __VA_ARGS__ })

/* "cfa=BASE+N", then where each register is; or "none". */
static const char *describe(bool found, const struct rule *rule)
{
	const char *text;

	if (!found)
		return "none";
	text = test__format("cfa=%u%+d", rule->cfa.base, rule->cfa.offset);
	for (unsigned int i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->recipes[i];

		text = recipe->load ?
			       test__format("%s %u@%d", text, recipe->target, recipe->offset) :
			       test__format("%s %u=%u", text, recipe->target, recipe->base);
	}
	return text;
}

static const char *rule_at(rule_finder *find, size_t index, bool started, const uint32_t *words,
			   size_t size)
{
	const struct code code = { (const unsigned char *)words, size, index * INSN_SIZE, started };
	struct rule rule;

	return describe(find(&code, &rule), &rule);
}

#define SCAN(index, started, ...) rule_at(arm64__scanned_rule, index, started, WORDS(__VA_ARGS__))
#define PLAIN_FUNCTION		  SIGN, PUSH_FRAME, SAVE_X19, CALL, LOAD_X19, POP_FRAME, CHECK, INSN_RET

TEST(arm64_scan_finds_the_caller_from_every_instruction)
{
	EXPECT_STREQ("cfa=31+0 32=30", SCAN(0, false, PLAIN_FUNCTION));
	EXPECT_STREQ("cfa=31+32 32@-24 29@-32", SCAN(2, false, PLAIN_FUNCTION));
	EXPECT_STREQ("cfa=31+32 32@-24 19@-16 29@-32", SCAN(4, true, PLAIN_FUNCTION));
	EXPECT_STREQ("cfa=31+0 32=30", SCAN(6, false, PLAIN_FUNCTION));
	EXPECT_STREQ("cfa=31+16 32@-16", SCAN(2, true, PUSH_LR, CALL, POP_LR, RETAA));
}

TEST(arm64_scan_goes_by_the_frame_pointer_in_a_frame_that_grows)
{
#define GROWS PUSH_FRAME, SET_FP, ALLOCA, CALL, RESTORE_SP, POP_FRAME, INSN_RET
	EXPECT_STREQ("cfa=31+0 32=30", SCAN(0, false, GROWS));
	EXPECT_STREQ("cfa=29+32 32@-24 29@-32", SCAN(4, true, GROWS));
	EXPECT_STREQ("none", SCAN(0, false, ALLOCA, INSN_RET));
}

TEST(arm64_scan_does_not_return_through_the_function_after_a_call_that_never_returns)
{
	EXPECT_STREQ("none", SCAN(2, true, PUSH_FRAME, CALL, PLAIN_FUNCTION));
	EXPECT_STREQ("none", SCAN(2, true, PUSH_FRAME, CALL, INSN_RET));
}

TEST(arm64_clone_is_told_from_fork)
{
#define CLONE 0xd2801b88, INSN_SVC, 0xf100001f, 0x54000060, 0x5400008b
	EXPECT_STREQ("cfa=31+0 32=30",
		     rule_at(arm64_frames.clone_rule, 2, true, WORDS(CLONE, INSN_RET)));
	EXPECT_STREQ("none",
		     rule_at(arm64_frames.clone_rule, 2, true, WORDS(CLONE, POP_FRAME, INSN_RET)));
}

TEST(arm64_a_return_from_a_handler_is_known_before_at_and_in_its_syscall)
{
#define SIGRETURN INSN_NOP, 0xd2801168, INSN_SVC, INSN_NOP, INSN_RET
	rule_finder *const find = arm64_frames.signal_return_rule;

	EXPECT_CONTAINS("cfa=31+312 ", rule_at(find, 1, true, WORDS(SIGRETURN)));
	EXPECT_CONTAINS("cfa=31+312 ", rule_at(find, 2, false, WORDS(SIGRETURN)));
	EXPECT_CONTAINS("cfa=31+312 ", rule_at(find, 3, true, WORDS(SIGRETURN)));
	EXPECT_CONTAINS("cfa=31+312 ", rule_at(find, 3, false, WORDS(SIGRETURN)));
	EXPECT_STREQ("none", rule_at(find, 4, false, WORDS(SIGRETURN)));
}

TEST(arm64_stubs_are_read_with_branch_protection_and_without)
{
	const uint32_t adrp = 0x90000110, load = 0xf9400e11, add = 0x91006210, jump = 0xd61f0220;
	const uint32_t plt[] = { adrp, load, add, jump,	      INSN_BTI_C,
				 adrp, load, add, 0xd503219f, jump };
	struct plt_place place = { (const unsigned char *)plt, sizeof(plt), START + 16 };
	uint64_t slot;

	EXPECT_EQ(16, arm64__read_stub(&place, &slot));
	EXPECT_EQ(START + 0x20000 + 24, slot);
	place.code += 16;
	place.size -= 16;
	EXPECT_EQ(24, arm64__read_stub(&place, &slot));
	EXPECT_EQ(START + 0x20000 + 24, slot);
	place.size -= INSN_SIZE;
	EXPECT_EQ(INSN_SIZE, arm64__read_stub(&place, &slot));
	EXPECT_EQ(0, slot);
}

static const char *read_code(const void *file, const struct code_range *range, uint8_t *bytes)
{
	memcpy(bytes, file, range->size);
	return NULL;
}

static struct code_range no_cold_part(const void *file UNUSED, uint64_t address UNUSED)
{
	return (struct code_range){ 0 };
}

/* The index and the flags of each site, with a jump's condition; or why there are none. */
static const char *sites(const uint32_t *words, size_t size)
{
	const struct function_code function = { { START, size }, read_code, no_cold_part, words };
	struct function_sites found = { 0 };
	const char *text = "";

	ASSERT_EQ(0, arm64_probes.find_sites(&function, &found));
	vec__for_each(&found.sites, site) {
		text = test__format(
			"%s%llu:%s%s%s ", text, (site->address - START) / INSN_SIZE,
			site->flags & SITE_ENTRY ? "e" : "", site->flags & SITE_RETURN ? "r" : "",
			site->flags & SITE_JUMP ? test__format("j%x", site->jump.condition) : "");
	}
	vec__free(&found.sites);
	return found.why_not ?: text;
}

TEST(arm64_entries_come_before_the_return_address_is_signed)
{
	EXPECT_STREQ("0:e 7:r ", sites(WORDS(PLAIN_FUNCTION)));
	EXPECT_STREQ("1:ejff ", sites(WORDS(INSN_BTI_C, JUMP_AWAY)));
	/* Go: ldr x16, [x28, #16]; cmp sp, x16; b.ls */
	EXPECT_STREQ("2:e 4:r ",
		     sites(WORDS(0xf9400b90, 0xeb3063ff, 0x54000049, INSN_NOP, INSN_RET)));
	EXPECT_STREQ(test__format("0:ej%x 1:r ", CONDITION_BIT_CLEAR + 2 * 63 + 1),
		     sites(WORDS(TBNZ_AWAY, INSN_RET)));
}

TEST(arm64_probes_keep_off_data_atomics_and_what_the_kernel_refuses)
{
	const uint32_t load_literal = 0x58000040, take_address = 0x10000040;

	EXPECT_STREQ("0:e 2:r ",
		     sites(WORDS(INSN_NOP, load_literal, INSN_RET, INSN_RET, JUMP_AWAY)));
	EXPECT_CONTAINS("data", sites(WORDS(take_address, INSN_RET, INSN_RET)));
	EXPECT_CONTAINS("atomic", sites(WORDS(INSN_NOP, LDXR, TBNZ_AWAY, STXR, INSN_RET)));
	EXPECT_STREQ("0:e 3:r ", sites(WORDS(INSN_NOP, LDXR, STXR, INSN_RET)));
	EXPECT_CONTAINS("refuse", sites(WORDS(LDXR, STXR, INSN_RET)));
	EXPECT_CONTAINS("refuse", sites(WORDS(SIGN, RETAA)));
}

/* "BASE INDEX*SCALE DISPLACEMENT", in brackets if the value is in memory. Registers are offsets. */
static const char *operand(const char *text)
{
	struct parsed_operand parsed;
	const struct usdt_operand *is = &parsed.operand;

	if (!arch_arm64.parse_operand(text, &parsed))
		return "refused";
	return test__format(is->in_memory ? "[%u %u*%u %lld]" : "%u %u*%u %lld", is->base,
			    is->index, is->scale, (long long)is->displacement);
}

TEST(arm64_operands_are_read_as_gcc_and_clang_write_them)
{
	static const char *const refused[] = { "",
					       "x31",
					       "d0",
					       "[w1]",
					       "[x0",
					       "[x0, w1, sxtw 2]",
					       "[x0, #:lo12:count]",
					       "[x0, x1, lsl 4]",
					       "x1 " };

	EXPECT_STREQ("16 255*1 0", operand("w2"));
	EXPECT_STREQ("255 255*1 0", operand("xzr"));
	EXPECT_STREQ("255 255*1 -7", operand("-7"));
	EXPECT_STREQ("[248 255*1 12]", operand("[sp, 12]"));
	EXPECT_STREQ("[232 255*1 -8]", operand("[x29, #-8]"));
	EXPECT_STREQ("[0 16*8 0]", operand("[x0, x2, lsl 3]"));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		EXPECT_STREQ("refused", operand(refused[i]));
}

TEST(arm64_has_the_syscalls_of_both_its_abis)
{
	EXPECT_STREQ("execve", arch_arm64.syscall_name(ABI_64, 221));
	EXPECT_STREQ("execve", arch_arm64.syscall_name(ABI_32, 11));
	EXPECT_STREQ("set_tls", arch_arm64.syscall_name(ABI_32, ARM_PRIVATE_IDS + 5));
	EXPECT_STREQ("mseal", arch_arm64.syscall_name(ABI_64, 462));
	EXPECT_EQ(NULL, arch_arm64.syscall_name(ABI_64, 250));
	EXPECT_FALSE(arch__has_syscall(&arch_arm64, "arch_prctl"));
}
