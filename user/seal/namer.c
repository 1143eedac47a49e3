#include "seal/namer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/interner.h"
#include "base/strbuf.h"
#include "base/util.h"
#include "seal/kernel_frames.h"
#include "symbols/jit_map.h"
#include "unwind/unwinder.h"

#define INLINE_DEPTH_MAX 32
#define MEMO_MAX	 (64 * MIB)

/* Where a user frame is, in terms that hold for any process and at any time. */
struct site {
	uint64_t offset; /* in the binary, or else an address; with the frame's FRAME_ bits */
	uint32_t binary;
	uint32_t process; /* for anonymous memory; with neither, nothing was mapped there */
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
	struct unwinder *unwinder;
	struct names sources;
	struct hashmap jit_maps; /* by process */

	struct interner stacks; /* from a key to its stack */
	struct interner sites; /* from a site to the place in runs where its frames begin, plus 1 */
	VEC(uint32_t) runs;    /* frames, outermost first, and a 0 after those of each site */

	/* Of the stack at hand. */
	const struct task *task;
	struct user_stack user;
	struct stack_key key;
};

int namer__new(const struct namer_opts *opts, struct namer **namer)
{
	struct namer *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->opts = *opts;
	err = unwinder__new(opts->binaries, &made->unwinder);
	if (err)
		free(made);
	else
		*namer = made;
	return err;
}

static void delete_jit_map(void *map)
{
	jit_map__delete(map);
}

void namer__delete(struct namer *namer)
{
	if (!namer)
		return;
	unwinder__delete(namer->unwinder);
	names__clear(&namer->sources);
	hashmap__clear(&namer->jit_maps, delete_jit_map);
	interner__clear(&namer->stacks);
	interner__clear(&namer->sites);
	vec__free(&namer->runs);
	free(namer);
}

const struct names *namer__sources(const struct namer *namer)
{
	return &namer->sources;
}

/* A return address may be the first byte of another function, if the call never returns. */
static uint64_t lookback(uint64_t frame)
{
	return !(frame & FRAME_EXACT);
}

static int push_frame(struct namer *namer, const struct site *site, struct frame frame)
{
	uint32_t number;

	frame.binary = site->binary;
	if (site->offset & FRAME_BY_POINTER)
		frame.flags |= FRAME_GUESSED;
	return stack_table__add_frame(namer->opts.table, &frame, &number) ?:
		       vec__push(&namer->runs, number);
}

/* A file that was last written before the process began is that of an earlier one with its pid. */
static int load_jit_map(struct namer *namer, struct jit_map **map)
{
	const struct capture_info *info = namer->opts.info;
	const struct task *task = namer->task;
	/* A thread may be much younger than its process. */
	const uint64_t start_ns = task->thread ? 0 : task->start_ns;
	const struct jit_map_opts opts = {
		.sysroot = namer->opts.sysroot,
		.pid = task->pid,
		.ns_pid = task->ns_pid,
		.since_ns = start_ns && info->wall_ns != INFO_UNKNOWN ?
				    info->wall_ns + (start_ns - info->start_ns) :
				    0,
	};
	int err = jit_map__load(&opts, map);

	if (!err && hashmap__set(&namer->jit_maps, task->process->id, *map)) {
		jit_map__delete(*map);
		err = -ENOMEM;
	}
	return err;
}

static int name_jit_code(struct namer *namer, const struct site *site)
{
	struct jit_map *map = hashmap__find(&namer->jit_maps, site->process);
	const int err = map ? 0 : load_jit_map(namer, &map);
	const char *name;

	if (err)
		return err;
	name = jit_map__find(map, FRAME_ADDRESS(site->offset) - lookback(site->offset));
	return push_frame(namer, site,
			  (struct frame){ name ?: "[jit]", .flags = name ? 0 : FRAME_UNNAMED });
}

static int note_source(struct namer *namer, uint32_t number, struct binary *binary)
{
	if (names__find(&namer->sources, NAME_SYMBOLS, number))
		return 0;
	return names__set(&namer->sources, NAME_SYMBOLS, number,
			  binary ? binary__symbol_source(binary) :
				   binaries__why_not(namer->opts.binaries, number));
}

static int push_location(struct namer *namer, const struct site *site, uint64_t address,
			 const struct location *location, uint32_t flags)
{
	struct frame frame = { location->function, location->source, location->line,
			       .flags = flags };
	char label[NAME_MAX + 32];

	if (frame.source && !*frame.source)
		frame.source = NULL;
	if (!frame.function) {
		const char *path = names__find(namer->opts.names, NAME_BINARY, site->binary);

		snprintf(label, sizeof(label), "%.*s+0x%" PRIx64, NAME_MAX,
			 path ? basename(path) : "[unknown]", address);
		frame.function = label;
		frame.flags |= FRAME_UNNAMED;
	}
	return push_frame(namer, site, frame);
}

static int name_file_code(struct namer *namer, const struct site *site)
{
	struct binary *binary = binaries__get(namer->opts.binaries, site->binary);
	const uint64_t back = lookback(site->offset);
	struct location locations[INLINE_DEPTH_MAX] = { 0 };
	uint64_t address = FRAME_ADDRESS(site->offset) - back;
	int count = 1, err = note_source(namer, site->binary, binary);

	if (!err && binary && binary__address(binary, address, &address)) {
		if (namer->opts.lines)
			err = count = binary__find_lines(binary, address, locations,
							 INLINE_DEPTH_MAX);
		else
			err = binary__find_function(binary, address, locations);
	}
	for (int i = count - 1; err >= 0 && i >= 0; i--)
		err = push_location(namer, site, address + back, &locations[i],
				    i < count - 1 ? FRAME_INLINED : 0);
	return MIN(err, 0);
}

static int name_site(struct namer *namer, const struct site *site)
{
	if (site->binary != BINARY_NONE)
		return name_file_code(namer, site);
	if (site->process)
		return name_jit_code(namer, site);
	return push_frame(namer, site, (struct frame){ "[unknown]", .flags = FRAME_UNNAMED });
}

/* Inlined frames are left out where the path would have no room for the real ones. */
static bool has_room(const struct stack_table *table, uint32_t path, uint32_t frame)
{
	return !path || !(stack_table__frame(table, frame)->flags & FRAME_INLINED) ||
	       stack_table__path(table, path)->depth < PATH_DEPTH_MAX - USER_FRAMES_MAX - UINT8_MAX;
}

static int add_site(struct namer *namer, const struct site *site, uint32_t *path)
{
	struct interned *entry = interner__obtain(&namer->sites, site, sizeof(*site));
	struct stack_table *table = namer->opts.table;
	int err = 0;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = (uint32_t)namer->runs.count + 1;
		err = name_site(namer, site) ?: vec__push(&namer->runs, 0);
	}
	for (size_t i = entry->number - 1; !err && namer->runs.items[i]; i++) {
		if (has_room(table, *path, namer->runs.items[i]))
			err = stack_table__add_path(table, *path, namer->runs.items[i], path);
	}
	return err;
}

static char *sites_of(struct stack_key *key)
{
	return (char *)&key->words[key->kernel_count];
}

static int add_stack(struct namer *namer, uint32_t *number)
{
	struct stack_key *key = &namer->key;
	struct stack stack = { .ended = key->ended };
	int err = 0;

	for (size_t i = key->user_count; !err && i-- > 0;) {
		struct site site;

		memcpy(&site, sites_of(key) + i * sizeof(site), sizeof(site));
		err = add_site(namer, &site, &stack.path);
	}
	if (!err)
		err = add_kernel_frames(namer->opts.table, namer->opts.names, key->words,
					key->kernel_count, &stack.path);
	return err ?: stack_table__add_stack(namer->opts.table, &stack, number);
}

/* Takes the user frames as the drain found them, or else from the copy. */
static int find_user_frames(struct namer *namer, const struct event *event,
			    struct unwind_space *space)
{
	const struct ev_raw_stack *raw = &event->raw_stack;
	const size_t skip = raw->kernel_frames * sizeof(uint64_t);
	const size_t size = raw->user_frames * sizeof(uint64_t);
	struct user_stack *user = &namer->user;
	struct stack_copy copy;

	if (stack_copy__from_event(&copy, event))
		return unwinder__walk(namer->unwinder, space, &copy, user);
	user->count = 0;
	user->ended = END_BAD_FRAME;
	if (raw->copy_size || raw->user_frames > USER_FRAMES_MAX || raw->ended >= STACK_ENDS ||
	    skip + size > event->text_size)
		return 0;
	user->count = raw->user_frames;
	/* A task without a user stack has none to be cut short. */
	user->ended = raw->ended ?: END_ROOT;
	if (size)
		memcpy(user->frames, event->text + skip, size);
	return 0;
}

static void locate_frames(struct namer *namer, const struct unwind_space *space)
{
	const struct process *process = namer->task ? namer->task->process : NULL;
	const struct mapping *mapping = NULL;
	char *sites = sites_of(&namer->key);

	for (unsigned int i = 0; i < namer->user.count; i++) {
		const uint64_t frame = namer->user.frames[i];
		const uint64_t address = FRAME_ADDRESS(frame), inside = address - lookback(frame);
		struct site site = { .offset = frame - address };

		if (!mapping || inside < mapping->start || inside >= mapping->end)
			mapping = unwind_space__find(space, inside);
		if (mapping && mapping->binary != BINARY_NONE) {
			site.offset |= FRAME_ADDRESS(address - mapping->start + mapping->offset);
			site.binary = mapping->binary;
		} else if (mapping && process) {
			site.offset |= address;
			site.process = process->id;
		}
		memcpy(sites + i * sizeof(site), &site, sizeof(site));
	}
}

static int make_key(struct namer *namer, const struct event *event, struct unwind_space *space)
{
	const size_t kernel_count = MIN(event->raw_stack.kernel_frames,
					event->text_size / sizeof(uint64_t));
	struct stack_key *key = &namer->key;
	const int err = find_user_frames(namer, event, space);

	if (err)
		return err;
	key->kernel_count = (uint16_t)kernel_count;
	key->user_count = (uint16_t)namer->user.count;
	key->ended = namer->user.ended;
	if (key->ended == END_ROOT && kernel_count >= KERNEL_FRAMES_MAX)
		key->ended = END_TRUNCATED;
	if (kernel_count)
		memcpy(key->words, event->text, kernel_count * sizeof(uint64_t));
	locate_frames(namer, space);
	return 0;
}

int namer__name(struct namer *namer, const struct event *event, const struct task *task,
		uint32_t *number)
{
	struct stack_key *key = &namer->key;
	struct unwind_space nowhere = { 0 };
	struct interned *entry;
	int err;

	namer->task = task;
	err = make_key(namer, event, task && task->space ? &task->space->unwind : &nowhere);
	unwind_space__clear(&nowhere);
	if (err)
		return err;
	/* Samples rarely repeat, and would fill memory. */
	if (namer->stacks.memory > MEMO_MAX)
		interner__clear(&namer->stacks);
	entry = interner__obtain(&namer->stacks, key,
				 (size_t)(sites_of(key) - (char *)key) +
					 key->user_count * sizeof(struct site));
	if (!entry)
		return -ENOMEM;
	err = entry->number ? 0 : add_stack(namer, &entry->number);
	*number = entry->number;
	return err;
}
