#include "seal/namer.h"

#include <errno.h>

#include "base/interner.h"
#include "base/log.h"
#include "base/strbuf.h"
#include "base/util.h"
#include "capture/code_names.h"
#include "capture/segments.h"
#include "seal/file_frames.h"
#include "seal/folding.h"
#include "seal/jit_namer.h"
#include "seal/kernel_frames.h"
#include "unwind/unwinder.h"

#define MEMO_MAX (64 * MIB)

/* Where a user frame is, in terms that hold for any process and at any time. */
struct site {
	uint64_t offset; /* in the binary, or else an address; with its FRAME_ bits. Or a key. */
	uint32_t binary;
	uint32_t process; /* for generated code; with neither, nothing was mapped there */
};

struct named_site {
	size_t first;		/* the place in the namer's runs where its frames begin */
	file_address_t address; /* if it is in a binary */
};

/* All that decides what a stack is called. Only as much of it counts as is filled. */
struct stack_key {
	uint32_t ended;
	uint16_t kernel_count, user_count;
	/* The kernel's addresses and then the sites, each innermost first. */
	uint64_t words[UINT8_MAX + USER_FRAMES_MAX * sizeof(struct site) / sizeof(uint64_t)];
};

struct namer {
	struct namer_opts opts;
	const struct arch *arch;
	struct unwinder *unwinder;
	struct jit_namer jit_namer;

	struct interner stacks; /* from a key to its place in named_stacks, plus 1 */
	VEC(struct ev_stack) named_stacks;
	struct interner sites; /* the same for a site */
	VEC(struct named_site) named_sites;
	VEC(uint32_t) runs; /* frames, outermost first, and a 0 after those of each site */

	/* Of the stack at hand. */
	const struct task *task;
	struct user_stack user;
	struct stack_key key;
	struct frame_list frames; /* of user code */
	file_addresses_t addresses;
};

int namer__new(const struct namer_opts *opts, struct namer **namer)
{
	const struct arch *arch = arch__named(opts->info->arch);
	struct namer *made;
	int err;

	if (opts->libunwind && arch != arch__native())
		return log_error(
			-ENOTSUP,
			"--unwinder libunwind: this capture is of %s, and libunwind here knows only %s",
			arch->title, arch__native()->title);
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->opts = *opts;
	made->arch = arch;
	err = unwinder__new(made->arch, opts->binaries, &made->unwinder);
	if (err)
		free(made);
	else
		*namer = made;
	return err;
}

void namer__delete(struct namer *namer)
{
	if (!namer)
		return;
	unwinder__delete(namer->unwinder);
	jit_namer__clear(&namer->jit_namer);
	interner__clear(&namer->stacks);
	interner__clear(&namer->sites);
	vec__free(&namer->named_stacks);
	vec__free(&namer->named_sites);
	vec__free(&namer->runs);
	vec__free(&namer->addresses);
	vec__free(&namer->frames.numbers);
	free(namer);
}

/* A return address may be the first byte of another function, if the call never returns. */
static uint64_t lookback(uint64_t frame)
{
	return !(frame & FRAME_EXACT);
}

static int push_frame(struct namer *namer, const struct site *site, struct frame frame)
{
	uint32_t number;
	int err;

	frame.binary = site->binary;
	if (site->offset & FRAME_BY_POINTER)
		frame.flags |= FRAME_GUESSED;
	err = stack_table__add_frame(namer->opts.table, &frame, &number);
	if (err)
		return err;
	return vec__push(&namer->runs, number);
}

static int name_jit_code(struct namer *namer, const struct site *site)
{
	const uint64_t address = FRAME_ADDRESS(site->offset) - lookback(site->offset);
	const char *name;
	const int err = jit_namer__name(&namer->jit_namer, &namer->opts, namer->task, address,
					&name);

	if (err)
		return err;
	if (!name)
		return push_frame(namer, site, (struct frame){ "[jit]", .flags = FRAME_UNNAMED });
	return push_frame(namer, site, (struct frame){ name });
}

static int note_source(struct namer *namer, uint32_t number)
{
	struct binary *binary;

	if (names__find(namer->opts.sources, NAME_SYMBOLS, number))
		return 0;
	binary = binaries__get(namer->opts.binaries, number);
	return names__set(namer->opts.sources, NAME_SYMBOLS, number,
			  binary ? binary__symbol_source(binary) :
				   binaries__why_not(namer->opts.binaries, number));
}

static int name_file_code(struct namer *namer, const struct site *site, file_address_t *address)
{
	struct file_frames found = {
		.binaries = namer->opts.binaries,
		.names = namer->opts.names,
		.binary = site->binary,
		.lines = namer->opts.lines,
		.address = FRAME_ADDRESS(site->offset) << ADDRESS_SHIFT | ADDRESS_IS_OFFSET |
			   (lookback(site->offset) ? ADDRESS_IS_RETURN : 0),
	};
	int err = note_source(namer, site->binary);

	if (!err)
		err = file_frames__find(&found);
	for (unsigned int i = 0; !err && i < found.count; i++)
		err = push_frame(namer, site, found.frames[i]);
	*address = found.address;
	return err;
}

static bool site__is_managed(const struct site *site)
{
	return FRAME_IS_MANAGED(site->offset) && site->binary == BINARY_NONE && !site->process;
}

static int name_managed_code(struct namer *namer, const struct site *site)
{
	const char *name = names__find(namer->opts.names, NAME_CODE, site->offset);
	char *copy, *rest;
	struct frame frame;
	int err = 0;

	if (!name)
		return push_frame(namer, site,
				  (struct frame){ "[unnamed]",
						  .flags = FRAME_MANAGED | FRAME_UNNAMED });
	copy = rest = strdup(name);
	if (!copy)
		return -ENOMEM;
	for (uint32_t flags = 0; !err && code_name__take(&rest, &frame); flags = FRAME_INLINED) {
		frame.flags |= flags;
		err = push_frame(namer, site, frame);
	}
	free(copy);
	return err;
}

static int name_site(struct namer *namer, const struct site *site, file_address_t *address)
{
	if (site__is_managed(site))
		return name_managed_code(namer, site);
	if (site->binary != BINARY_NONE)
		return name_file_code(namer, site, address);
	if (site->process)
		return name_jit_code(namer, site);
	return push_frame(namer, site, (struct frame){ "[unknown]", .flags = FRAME_UNNAMED });
}

/* Inlined frames are left out where the path would have no room for the real ones. */
static bool has_room(const struct namer *namer, uint32_t frame)
{
	return !(stack_table__frame(namer->opts.table, frame)->flags & FRAME_INLINED) ||
	       namer->frames.numbers.count < PATH_DEPTH_MAX - USER_FRAMES_MAX - UINT8_MAX;
}

static int add_new_site(struct namer *namer, const struct site *site)
{
	struct named_site named = { namer->runs.count };
	int err = name_site(namer, site, &named.address);

	if (!err)
		err = vec__push(&namer->runs, 0);
	if (err)
		return err;
	return vec__push(&namer->named_sites, named);
}

static int add_site(struct namer *namer, const struct site *site)
{
	struct interned *entry = interner__obtain(&namer->sites, site, sizeof(*site));
	const struct named_site *named;
	int err = 0;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		err = add_new_site(namer, site);
		if (err)
			return err;
		entry->number = (uint32_t)namer->named_sites.count;
	}
	named = &namer->named_sites.items[entry->number - 1];
	if (site->binary != BINARY_NONE)
		err = vec__push(&namer->addresses, named->address);
	for (size_t i = named->first; !err && namer->runs.items[i]; i++) {
		if (has_room(namer, namer->runs.items[i]))
			err = vec__push(&namer->frames.numbers, namer->runs.items[i]);
	}
	return err;
}

static char *sites_of(struct stack_key *key)
{
	return (char *)&key->words[key->kernel_count];
}

static int add_stack(struct namer *namer)
{
	struct stack_key *key = &namer->key;
	struct stack stack = { .ended = key->ended };
	struct ev_stack named = { 0 };
	int err = 0;

	namer->frames.numbers.count = namer->addresses.count = 0;
	for (size_t i = key->user_count; !err && i-- > 0;) {
		struct site site;

		memcpy(&site, sites_of(key) + i * sizeof(site), sizeof(site));
		err = add_site(namer, &site);
	}
	if (!err)
		err = mark_folded_frames(namer->opts.table, namer->opts.names, &namer->frames);
	vec__for_each(&namer->frames.numbers, frame) {
		if (!err)
			err = stack_table__add_path(namer->opts.table, stack.path, *frame,
						    &stack.path);
	}
	if (!err)
		err = add_kernel_frames(namer->arch, namer->opts.table, namer->opts.names,
					key->words, key->kernel_count, &stack.path);
	if (!err)
		err = stack_table__add_stack(namer->opts.table, &stack, &named.stack);
	if (!err)
		err = address_table__add(namer->opts.addresses, namer->opts.table,
					 &namer->addresses, &named);
	if (err)
		return err;
	return vec__push(&namer->named_stacks, named);
}

/* Takes the user frames as the drain found them, or else from the copy. */
static int find_user_frames(struct namer *namer, const struct event *event,
			    const struct mappings *space)
{
	const struct ev_raw_stack *raw = &event->raw_stack;
	struct segment segments[SEGMENT_KINDS];
	struct user_stack *user = &namer->user;
	struct stack_copy copy;

	if (stack_copy__from_event(&copy, namer->arch, event)) {
		if (namer->opts.libunwind)
			return unwinder__walk_reference(namer->unwinder, space, &copy, user);
		return unwinder__walk(namer->unwinder, space, &copy, user);
	}
	user->count = 0;
	user->ended = END_BAD_FRAME;
	if (raw->copy_size || raw->user_frames > USER_FRAMES_MAX || raw->ended >= STACK_ENDS ||
	    !split_raw_stack(event, segments))
		return 0;
	user->count = raw->user_frames;
	/* A task without a user stack has none to be cut short. */
	user->ended = raw->ended ?: END_ROOT;
	memcpy(user->frames, segments[SEGMENT_USER_FRAMES].bytes,
	       segments[SEGMENT_USER_FRAMES].size);
	return 0;
}

static void locate_frames(struct namer *namer, const struct mappings *space)
{
	const struct process *process = namer->task ? namer->task->process : NULL;
	const struct mapping *mapping = NULL;
	bool generated = false;
	char *sites = sites_of(&namer->key);

	for (unsigned int i = 0; i < namer->user.count; i++) {
		const uint64_t frame = namer->user.frames[i];
		const uint64_t address = FRAME_ADDRESS(frame), inside = address - lookback(frame);
		struct site site = { .offset = frame - address };

		if (FRAME_IS_MANAGED(frame)) {
			memcpy(sites + i * sizeof(site), &(struct site){ frame }, sizeof(site));
			continue;
		}
		if (!mapping || inside < mapping->start || inside >= mapping->end) {
			mapping = mappings__find(space, inside);
			generated = mapping &&
				    binaries__is_generated(namer->opts.binaries, mapping->binary);
		}
		if (mapping && !generated) {
			site.offset |= FRAME_ADDRESS(address - mapping->start + mapping->offset);
			site.binary = mapping->binary;
		} else if (mapping && process) {
			site.offset |= address;
			site.process = process->id;
		}
		memcpy(sites + i * sizeof(site), &site, sizeof(site));
	}
}

static int make_key(struct namer *namer, const struct event *event, const struct mappings *space)
{
	struct segment segments[SEGMENT_KINDS];
	const struct segment *kernel = &segments[SEGMENT_KERNEL_FRAMES];
	struct stack_key *key = &namer->key;
	const int err = find_user_frames(namer, event, space);

	if (err)
		return err;
	split_raw_stack(event, segments);
	key->kernel_count = (uint16_t)(kernel->size / sizeof(uint64_t));
	key->user_count = (uint16_t)namer->user.count;
	key->ended = namer->user.ended;
	if (key->ended == END_ROOT && key->kernel_count >= KERNEL_FRAMES_MAX)
		key->ended = END_TRUNCATED;
	memcpy(key->words, kernel->bytes, key->kernel_count * sizeof(uint64_t));
	locate_frames(namer, space);
	return 0;
}

int namer__name(struct namer *namer, const struct event *event, const struct task *task,
		struct ev_stack *stack)
{
	static const struct mappings nowhere;
	struct stack_key *key = &namer->key;
	struct interned *entry;
	int err;

	namer->task = task;
	err = make_key(namer, event, task && task->space ? &task->space->mappings : &nowhere);
	if (err)
		return err;
	/* Samples rarely repeat, and would fill memory. */
	if (namer->stacks.memory > MEMO_MAX) {
		interner__clear(&namer->stacks);
		namer->named_stacks.count = 0;
	}
	entry = interner__obtain(&namer->stacks, key,
				 (size_t)(sites_of(key) - (char *)key) +
					 key->user_count * sizeof(struct site));
	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		err = add_stack(namer);
		if (err)
			return err;
		entry->number = (uint32_t)namer->named_stacks.count;
	}
	stack->stack = namer->named_stacks.items[entry->number - 1].stack;
	stack->variant = namer->named_stacks.items[entry->number - 1].variant;
	return 0;
}
