#include "live/unwind.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "capture/reader.h"
#include "live/live.h"
#include "model/model.h"

struct checker {
	struct unwinder *unwinder;
	struct unwind_tally *tally;
};

static void print_stack(const struct user_stack *stack, const struct mappings *space)
{
	for (unsigned int i = 0; i < stack->count; i++) {
		const uint64_t address = FRAME_ADDRESS(stack->frames[i]);
		const struct mapping *mapping = mappings__find(space, address);

		printf("%u+%#lx ", mapping ? mapping->binary : BINARY_NONE,
		       mapping ? address - mapping->start + mapping->offset : address);
	}
	puts(stack_end__name(stack->ended));
}

static void require_same(const struct user_stack *expected, const struct user_stack *actual,
			 const struct mappings *space)
{
	if (expected->count != actual->count || expected->ended != actual->ended) {
		print_stack(expected, space);
		print_stack(actual, space);
	}
	for (unsigned int i = 0; i < MIN(expected->count, actual->count); i++)
		ASSERT_EQ(expected->frames[i], actual->frames[i]);
	ASSERT_EQ(expected->count, actual->count);
	ASSERT_EQ(expected->ended, actual->ended);
}

static int check_stack(void *ctx, const struct event *event, const struct task *task)
{
	const struct checker *checker = ctx;
	struct unwind_tally *tally = checker->tally;
	struct user_stack stack, other;
	struct mappings *space;
	struct stack_copy copy;

	if (event->type != EV_RAW_STACK || !stack_copy__from_event(&copy, arch__native(), event))
		return 0;
	ASSERT_TRUE(task && task->space);
	space = &task->space->mappings;
	ASSERT_EQ(0, unwinder__walk(checker->unwinder, space, &copy, &stack));
	ASSERT_EQ(0, unwinder__walk_reference(checker->unwinder, space, &copy, &other));
	require_same(&other, &stack, space);
	if (unwinder__walk_cached(checker->unwinder, space, &copy, &other)) {
		require_same(&stack, &other, space);
		tally->cached++;
	}
	tally->stacks++;
	if (event->raw_stack.reason == STACK_BLOCK || event->raw_stack.reason == STACK_ASLEEP)
		tally->last_wait = stack;
	if (event->raw_stack.reason == STACK_SAMPLE) {
		tally->samples++;
		tally->whole_samples += stack.ended == END_ROOT;
	}
	return 0;
}

const struct unwind_tally *unwind__check_and_seal(void)
{
	static const struct model_observer observer = { .event = check_stack };
	struct checker checker = { .tally = test__keep(calloc(1, sizeof(*checker.tally))) };
	struct capture_reader *reader;
	const struct event *events;
	struct binaries *binaries;
	struct model *model;
	ssize_t count;

	ASSERT_EQ(0, capture_reader__open(CAPTURE, &reader));
	ASSERT_EQ(0, binaries__new(&(struct binaries_opts){ 0 }, &binaries));
	binaries__use_names(binaries, capture_reader__names(reader));
	ASSERT_EQ(0, unwinder__new(arch__native(), binaries, &checker.unwinder));
	ASSERT_EQ(0,
		  model__new(&(struct model_opts){ .info = capture_reader__info(reader) }, &model));
	ASSERT_EQ(0, model__observe(model, &observer, &checker));
	while ((count = capture_reader__read(reader, &events)) > 0)
		ASSERT_GE(model__apply(model, events, (size_t)count), 0);
	ASSERT_EQ(0, count);
	EXPECT_GT(checker.tally->stacks, 0);

	model__delete(model);
	unwinder__delete(checker.unwinder);
	binaries__delete(binaries);
	capture_reader__close(reader);
	WEFT_OK("seal", CAPTURE);
	return checker.tally;
}

const struct unwind_tally *unwind__record(const char *const arguments[])
{
	const char *argv[32] = { test__built("weft"), "record", "-g", "--raw" };
	size_t count = 4;

	live__require_root();
	while (*arguments) {
		ASSERT_TRUE(count < ARRAY_SIZE(argv) - 1);
		argv[count++] = *arguments++;
	}
	command__require_success(command__wait(command__start(argv)));
	return unwind__check_and_seal();
}
