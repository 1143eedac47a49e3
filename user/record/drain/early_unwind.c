#include "record/drain/early_unwind.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "model/model.h"

/*
 * To learn a stack's rules takes a CPU from the program, and pays only if they come again. So the
 * loader gets one stack for this many bytes of copies that are left to seal.
 */
#define BYTES_PER_LESSON (128 * KIB)

struct early_unwind {
	struct early_unwind_opts opts;
	struct unwinder *unwinder;
	struct loader *loader;

	/* Sees only lifecycle and mappings, which is enough to know the address spaces. */
	struct capture_info info;
	struct model *model;
	uint32_t losses;
	size_t left_bytes; /* since the last lesson */

	struct hashmap kernel_addresses; /* whose names have been asked for */
	struct user_stack stack;
	char text[(KERNEL_FRAMES_MAX + USER_FRAMES_MAX) * sizeof(uint64_t)];
};

int early_unwind__new(const struct early_unwind_opts *opts, struct early_unwind **early)
{
	struct early_unwind *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->opts = *opts;
	made->info.end_ns = INFO_UNKNOWN;
	err = model__new(&(struct model_opts){ .info = &made->info, .forgets_names = true },
			 &made->model);
	if (!err)
		err = unwinder__new(arch__native(), opts->binaries, &made->unwinder);
	if (!err)
		err = loader__new(&(struct loader_opts){ opts->binaries, made->unwinder,
							 opts->names, opts->runtimes },
				  &made->loader);
	if (err) {
		early_unwind__delete(made);
		return err;
	}
	*early = made;
	return 0;
}

void early_unwind__delete(struct early_unwind *early)
{
	if (!early)
		return;
	loader__delete(early->loader);
	model__delete(early->model);
	unwinder__delete(early->unwinder);
	hashmap__clear(&early->kernel_addresses, NULL);
	free(early);
}

int early_unwind__add_binary(struct early_unwind *early, const struct wire_binary *binary)
{
	const struct mapped_file file = {
		.number = binary->number,
		.path = (const char *)(binary + 1),
		.size = binary->size,
		.mtime_ns = binary->mtime_ns,
		.pid = binary->tid,
		.mount_ns = binary->mount_ns,
		.start = binary->start,
		.end = binary->end,
		.process = binary->pid,
		.born_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + binary->born_ns,
	};

	return loader__hold(early->loader, &file);
}

int early_unwind__observe(struct early_unwind *early, const struct event *event)
{
	return early->opts.keep_copies ? 0 : model__apply(early->model, event, 1);
}

int early_unwind__note_losses(struct early_unwind *early, uint32_t losses)
{
	const struct event loss = { .cpu = CPU_NONE,
				    .type = EV_LOSS,
				    .loss.class = LOSS_LIFECYCLE };

	if (losses == early->losses)
		return 0;
	early->losses = losses;
	return early_unwind__observe(early, &loss);
}

static int want_kernel_names(struct early_unwind *early, const struct event *event)
{
	int err = 0;

	for (size_t i = 0; !err && i < event->raw_stack.kernel_frames; i++) {
		uint64_t address;

		memcpy(&address, event->text + i * sizeof(address), sizeof(address));
		if (!hashmap__find(&early->kernel_addresses, address)) {
			err = hashmap__set(&early->kernel_addresses, address, early);
			if (!err)
				err = late_names__want_kernel_function(early->opts.names, address);
		}
	}
	return err;
}

static void replace_copy(struct early_unwind *early, struct event *event)
{
	const size_t kernel_size = event->raw_stack.kernel_frames * sizeof(uint64_t);
	const size_t user_size = early->stack.count * sizeof(uint64_t);

	memcpy(early->text, event->text, kernel_size);
	memcpy(early->text + kernel_size, early->stack.frames, user_size);
	event->text = early->text;
	event->text_size = (uint32_t)(kernel_size + user_size);
	event->raw_stack.copy_size = 0;
	event->raw_stack.second_size = 0;
	event->raw_stack.managed_frames = 0;
	event->raw_stack.user_frames = (uint16_t)early->stack.count;
	event->raw_stack.ended = early->stack.ended;
}

static int leave_to_seal(struct early_unwind *early, const struct mappings *space,
			 const struct stack_copy *copy)
{
	early->left_bytes += stack_copy__borrowed(copy);
	if (early->left_bytes < BYTES_PER_LESSON)
		return 0;
	early->left_bytes = 0;
	return loader__learn(early->loader, space, copy);
}

int early_unwind__try(struct early_unwind *early, struct event *event)
{
	const struct task *task = model__task(early->model, event->task);
	const int err = want_kernel_names(early, event);
	struct stack_copy copy;

	/* The model is ahead of the stack, and may have seen an exec or a remap since. */
	if (err || !task || !task->space || event->time < task->space->valid_since_ns ||
	    !stack_copy__from_event(&copy, arch__native(), event))
		return err;
	if (!unwinder__walk_cached(early->unwinder, &task->space->mappings, &copy, &early->stack))
		return leave_to_seal(early, &task->space->mappings, &copy);
	replace_copy(early, event);
	return 0;
}

struct loader *early_unwind__loader(const struct early_unwind *early)
{
	return early->loader;
}
