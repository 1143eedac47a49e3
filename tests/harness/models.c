/*
 * Structs are compared as bytes, so a field that a checkpoint forgets shows here without being
 * named. Only what they point at is followed by hand; a new pointer differs until it is.
 */
#include "harness/models.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "harness/command.h"
#include "model/families/block_state.h"
#include "model/families/net.h"
#include "model/internal.h"
#include "model/persistence/checkpoint.h"

#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(object) __builtin_clear_padding(&(object))
#else
#define CLEAR_PADDING(object) SKIP("this compiler cannot clear the padding of %s", #object)
#endif

#define SAME(a, b)                                           \
	do {                                                 \
		__typeof__(a) left = (a), right = (b);       \
                                                             \
		CLEAR_PADDING(left);                         \
		CLEAR_PADDING(right);                        \
		same_bytes(#a, &left, &right, sizeof(left)); \
	} while (0)

#define IGNORE(a, b, field) \
	(memset(&(a).field, 0, sizeof((a).field)), memset(&(b).field, 0, sizeof((b).field)))

static void same_bytes(const char *what, const void *a, const void *b, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (((const char *)a)[i] != ((const char *)b)[i])
			FAIL("the restored %s differs at offset %zu", what, i);
	}
}

/* What one model shares, the other must share too. The counts of refs show the converse. */
static void same_sharing(struct hashmap *twins, void *a, void *b)
{
	ASSERT_EQ(!a, !b);
	if (a && !hashmap__find(twins, (uintptr_t)a))
		ASSERT_EQ(0, hashmap__set(twins, (uintptr_t)a, b));
	ASSERT_EQ(hashmap__find(twins, (uintptr_t)a), b);
}

static void same_spaces(struct hashmap *twins, struct address_space *a, struct address_space *b)
{
	struct address_space space, twin;

	same_sharing(twins, a, b);
	if (!a || !b)
		return;
	space = *a;
	twin = *b;
	ASSERT_EQ(mappings__count(&space.mappings), mappings__count(&twin.mappings));
	mappings__for_each(&space.mappings, item) {
		struct mapping mapping = *item, other;

		ASSERT_TRUE(mappings__find(&twin.mappings, item->start));
		other = *mappings__find(&twin.mappings, item->start);
		SAME(mapping, other);
	}
	IGNORE(space, twin, mappings.blocks);
	SAME(space, twin);
}

static void same_processes(struct hashmap *twins, struct process *a, struct process *b)
{
	struct process process, twin;

	same_sharing(twins, a, b);
	if (!a || !b)
		return;
	process = *a;
	twin = *b;
	IGNORE(process, twin, command);
	IGNORE(process, twin, space);
	SAME(process, twin);
	same_bytes("command", a->command, b->command, a->command_size);
	same_spaces(twins, a->space, b->space);
}

static void same_open_calls(struct open_call call, struct open_call twin)
{
	ASSERT_EQ(!call.arguments, !twin.arguments);
	if (call.arguments)
		ASSERT_STREQ(call.arguments, twin.arguments);
	IGNORE(call, twin, arguments);
	SAME(call, twin);
}

static void same_calls(struct thread_stack stack, struct thread_stack twin)
{
	ASSERT_EQ(stack.calls.count, twin.calls.count);
	for (size_t i = 0; i < stack.calls.count; i++)
		same_open_calls(stack.calls.items[i], twin.calls.items[i]);
	IGNORE(stack, twin, calls);
	SAME(stack, twin);
}

static void same_tasks(struct hashmap *twins, struct task task, struct task twin)
{
	ASSERT_EQ(task.names.count, twin.names.count);
	for (size_t i = 0; i < task.names.count; i++)
		SAME(task.names.items[i], twin.names.items[i]);
	same_processes(twins, task.process, twin.process);
	same_spaces(twins, task.space, twin.space);
	ASSERT_EQ(!task.calls, !twin.calls);
	if (task.calls && twin.calls)
		same_calls(*task.calls, *twin.calls);
	IGNORE(task, twin, calls);
	IGNORE(task, twin, queue_place);
	IGNORE(task, twin, holds);
	IGNORE(task, twin, names);
	IGNORE(task, twin, process);
	IGNORE(task, twin, space);
	for (unsigned int i = task.depth; i < MODE_DEPTH; i++)
		IGNORE(task, twin, modes[i]);
	SAME(task, twin);
}

static void same_cpus(struct hashmap *twins, struct cpu cpu, struct cpu twin)
{
	ASSERT_EQ(cpu.current ? cpu.current->id : 0, twin.current ? twin.current->id : 0);
	ASSERT_EQ(cpu.queue.waiters.count, twin.queue.waiters.count);
	same_tasks(twins, cpu.idle, twin.idle);
	IGNORE(cpu, twin, current);
	IGNORE(cpu, twin, idle);
	IGNORE(cpu, twin, queue);
	SAME(cpu, twin);
}

static void *twin_of(const struct hashmap_entry *entry, const struct hashmap *map,
		     const struct hashmap *twin_map)
{
	void *twin = hashmap__find(twin_map, entry->key);

	ASSERT_TRUE(twin && map->count == twin_map->count);
	return twin;
}

#define TWIN(type, map) ((type *)twin_of(entry, &model.map, &twin.map))

#define IGNORE_STATE(name) IGNORE(model, twin, name);
#define IGNORE_SLOTS(map)  (IGNORE(model, twin, map.slots), IGNORE(model, twin, map.capacity))

static void same_disks(struct block_state model, struct block_state twin)
{
	hashmap__for_each(&model.devices, entry)
		SAME(*(struct device *)entry->value, *TWIN(struct device, devices));
	hashmap__for_each(&model.requests, entry)
		SAME(*(struct disk_request *)entry->value, *TWIN(struct disk_request, requests));
	IGNORE_SLOTS(devices);
	IGNORE_SLOTS(requests);
	SAME(model, twin);
}

static void same_sockets(struct net_state model, struct net_state twin)
{
	hashmap__for_each(&model.sockets, entry)
		SAME(*(struct socket *)entry->value, *TWIN(struct socket, sockets));
	IGNORE_SLOTS(sockets);
	SAME(model, twin);
}

static void same_goroutine(struct goroutine goroutine, struct goroutine twin)
{
	ASSERT_EQ(!goroutine.calls, !twin.calls);
	if (goroutine.calls && twin.calls)
		same_calls(*goroutine.calls, *twin.calls);
	IGNORE(goroutine, twin, calls);
	SAME(goroutine, twin);
}

static void same_go_process(struct go_process model, struct go_process twin)
{
	ASSERT_EQ(model.goroutines.count, twin.goroutines.count);
	hashmap__for_each(&model.goroutines, entry)
		same_goroutine(*(struct goroutine *)entry->value,
			       *TWIN(struct goroutine, goroutines));
}

static void same_goroutines(struct goroutines_state model, struct goroutines_state twin)
{
	hashmap__for_each(&model.processes, entry)
		same_go_process(*(struct go_process *)entry->value,
				*TWIN(struct go_process, processes));
	IGNORE_SLOTS(processes);
	IGNORE_SLOTS(running);
	SAME(model, twin);
}

static void same_models(struct model model, struct model twin)
{
	struct hashmap twins = { 0 };

	for (unsigned int i = 0; i < model.cpu_count; i++)
		same_cpus(&twins, model.cpus[i], twin.cpus[i]);
	hashmap__for_each(&model.tasks, entry)
		same_tasks(&twins, *(struct task *)entry->value, *TWIN(struct task, tasks));
	hashmap__for_each(&model.processes, entry)
		same_processes(&twins, entry->value, TWIN(struct process, processes));
	hashmap__clear(&twins, NULL);
	same_disks(*model.block, *twin.block);
	same_sockets(*model.net, *twin.net);
	same_goroutines(*model.goroutines, *twin.goroutines);

	IGNORE_SLOTS(tasks);
	IGNORE_SLOTS(processes);
	MODEL_FAMILIES(IGNORE_STATE)
	IGNORE(model, twin, cpus);
	IGNORE(model, twin, listeners);
	SAME(model, twin);
}

/* Checksums of all that an observer was told. The holds of one instant come in any order. */
struct digest {
	uint64_t calls;
	uint64_t holds;
};

#define MIX(sum, object)                                                 \
	do {                                                             \
		CLEAR_PADDING(object);                                   \
		(sum) = crc32_z(sum, (void *)&(object), sizeof(object)); \
	} while (0)

static int note(void *ctx, uint64_t number)
{
	MIX(((struct digest *)ctx)->calls, number);
	return 0;
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct waker waker = span->waker ? *span->waker : (struct waker){ 0 };
	struct digest *digest = ctx;
	struct span copy = *span;

	copy.waker = NULL;
	copy.holds = NULL;
	MIX(digest->calls, copy);
	MIX(digest->calls, waker);
	return note(ctx, cpu);
}

static void take_hold(void *ctx, const struct task *waiter, const struct hold *hold)
{
	uint64_t facts[] = { waiter->id, hold->holder.id, hold->start_ns, hold->end_ns, hold->cpu };
	uint64_t sum = 0;

	MIX(sum, facts);
	((struct digest *)ctx)->holds += sum;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	span__for_each_hold(span, hold)
		take_hold(ctx, task, hold);
	return on_cpu_span(ctx, task->id, span);
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct mode_span copy = *span;

	MIX(((struct digest *)ctx)->calls, copy);
	return note(ctx, task->id);
}

static int on_call_span(void *ctx, const struct task *task, const struct call_span *span)
{
	struct call_span copy = *span;

	for (const char *at = span->arguments; at && *at; at++)
		note(ctx, (uint8_t)*at);
	copy.arguments = NULL;
	MIX(((struct digest *)ctx)->calls, copy);
	return note(ctx, task->id);
}

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	struct disk_span copy = *span;

	MIX(((struct digest *)ctx)->calls, copy);
	return note(ctx, request->id);
}

static int on_restraint_span(void *ctx, const struct task *task, const struct restraint_span *span)
{
	struct restraint_span copy = *span;

	MIX(((struct digest *)ctx)->calls, copy);
	return note(ctx, task->id);
}

static int on_task_done(void *ctx, const struct task *task)
{
	return note(ctx, task->id);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	return note(ctx, event->time + (task ? task->id : 0));
}

static const struct model_observer digester = {
	.event = on_event,
	.task_span = on_task_span,
	.cpu_span = on_cpu_span,
	.mode_span = on_mode_span,
	.restraint_span = on_restraint_span,
	.call_span = on_call_span,
	.disk_span = on_disk_span,
	.wants_holds = true,
	.task_done = on_task_done,
};

/* As seal does it: from a model that has no range and no observer. */
static struct model *save_and_restore(const struct model_opts *opts, const struct event *events,
				      size_t count)
{
	struct strbuf checkpoint = { 0 };
	struct model *model;

	ASSERT_EQ(0, model__new(&(struct model_opts){ opts->info }, &model));
	ASSERT_EQ(0, model__apply(model, events, count));
	ASSERT_EQ(0, model__save(model, &checkpoint));
	model__delete(model);
	ASSERT_EQ(0, model__restore(opts, checkpoint.data, checkpoint.size, &model));
	strbuf__free(&checkpoint);
	return model;
}

void models__expect_restorable(const struct capture_info *info, const struct event *events,
			       size_t count, size_t first)
{
	const size_t stops[] = { first, first, (first + count) / 2, count };
	struct model_opts opts = { info, info->start_ns + 1 };
	struct digest digests[2] = { 0 };
	struct model *models[2];

	for (size_t i = 0; i < first; i++)
		opts.from_ns = MAX(opts.from_ns, time_after(event__end(&events[i]), 1));
	/* No range can begin after a loss that has no end. */
	if (opts.from_ns > info->end_ns)
		return;
	ASSERT_EQ(0, model__new(&opts, &models[0]));
	models[1] = save_and_restore(&opts, events, first);
	for (int m = 0; m < 2; m++)
		ASSERT_EQ(0, model__observe(models[m], &digester, &digests[m]));
	ASSERT_EQ(0, model__apply(models[0], events, first));
	for (size_t i = 1; i < ARRAY_SIZE(stops); i++) {
		for (int m = 0; m < 2; m++)
			ASSERT_EQ(0, model__apply(models[m], events + stops[i - 1],
						  stops[i] - stops[i - 1]));
		same_models(*models[0], *models[1]);
	}
	for (int m = 0; m < 2; m++) {
		ASSERT_EQ(0, model__finish(models[m]));
		model__delete(models[m]);
	}
	SAME(digests[0], digests[1]);
}

static void same_output(const struct command *raw, const struct command *sealed)
{
	ASSERT_STREQ(raw->out, sealed->out);
	ASSERT_STREQ(raw->err, sealed->err);
}

void models__expect_same_answers(const char *raw, const char *sealed, uint64_t from_ns,
				 uint64_t to_ns)
{
	static const char *const commands[][2] = {
		{ "report", "--by=thread" },  { "report", "--by=cpu" },
		{ "report", "--by=syscall" }, { "report", "--by=irq" },
		{ "report", "--by=latency" }, { "ps", "--comm=*" },
		{ "dump", "--json" },
	};
	const char *from = test__format("%" PRIu64 "ns", from_ns);
	const char *to = test__format("%" PRIu64 "ns", to_ns);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *name = commands[i][0], *option = commands[i][1];

		same_output(WEFT_OK(name, option, "--json", "--from", from, "--to", to, raw),
			    WEFT_OK(name, option, "--json", "--from", from, "--to", to, sealed));
	}
	same_output(WEFT_OK("state", "--json", "--at", from, raw),
		    WEFT_OK("state", "--json", "--at", from, sealed));
}
