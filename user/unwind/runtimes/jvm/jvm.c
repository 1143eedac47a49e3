/* HotSpot: finds the code cache and the interpreter of a process, once it has made them. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "unwind/runtimes/jvm/compiled.h"
#include "unwind/runtimes/jvm/methods.h"
#include "unwind/runtimes/jvm/objects.h"

#define CODELETS_MAX	  512
#define SEGMENT_SHIFT_MAX 16

/* The interpreter is generated into a generous buffer, which is then cut to within this of its end. */
#define INTERPRETER_SLACK 1024

static int by_start(const void *left, const void *right)
{
	const struct jvm_heap *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static bool read_heaps(const struct jvm_facts *facts, struct process_memory *memory, uint64_t bias,
		       struct jvm_layout *layout)
{
	const struct jvm_own_offsets *own = &facts->own;
	const uint64_t list = memory__word(memory, bias + facts->variables.heaps);
	const uint64_t count = memory__number(memory, list + own->list_length, 4);
	const uint64_t items = memory__word(memory, list + own->list_items);

	if (!count || count > JVM_HEAPS)
		return false;
	for (size_t i = 0; i < JVM_HEAPS; i++) {
		const uint64_t heap = memory__word(memory,
						   items + MIN(i, count - 1) * sizeof(heap));

		layout->heaps[i] = (struct jvm_heap){
			memory__word(memory, heap + own->heap_memory + own->space_start),
			memory__word(memory, heap + own->heap_map + own->space_start),
		};
		layout->segment_shift = (uint8_t)memory__number(memory, heap + own->heap_shift, 1);
	}
	qsort(layout->heaps, JVM_HEAPS, sizeof(*layout->heaps), by_start);
	layout->code_start = memory__word(memory, bias + facts->variables.code_start);
	layout->code_end = memory__word(memory, bias + facts->variables.code_end);
	return layout->code_start && layout->code_start <= layout->heaps[0].start &&
	       layout->heaps[JVM_HEAPS - 1].start < layout->code_end &&
	       layout->segment_shift <= SEGMENT_SHIFT_MAX;
}

static void extend(struct jvm_codelets *codelets, uint32_t start, uint32_t size)
{
	if (!codelets->end)
		codelets->start = start;
	codelets->end = start + size;
}

/* Those of one kind lie together, and those of the bytecodes come after them. */
static bool read_codelets(const struct jvm_facts *facts, struct process_memory *memory,
			  struct jvm_layout *layout)
{
	uint32_t at = 0;

	for (size_t i = 0; i < CODELETS_MAX && at < layout->interpreter_size; i++) {
		const uint64_t codelet = layout->interpreter + at;
		const uint32_t size =
			(uint32_t)memory__number(memory, codelet + facts->own.codelet_size, 4);
		char text[32] = "";

		memory__read(memory, memory__word(memory, codelet + facts->own.codelet_description),
			     text, sizeof(text) - 1);
		if (strstr(text, "method entry point"))
			extend(&layout->entries, at, size);
		else if (layout->entries.end)
			return layout->returns.end;
		else if (strstr(text, "return entry points"))
			extend(&layout->returns, at, size);
		at += size;
	}
	return false;
}

static bool read_interpreter(const struct jvm_facts *facts, struct process_memory *memory,
			     uint64_t bias, struct jvm_layout *layout)
{
	const uint64_t queue = memory__word(memory, bias + facts->variables.interpreter);
	const uint64_t limit = memory__number(memory, queue + facts->own.queue_limit, 4);

	layout->interpreter = memory__word(memory, queue + facts->own.queue_buffer);
	layout->interpreter_size = (uint32_t)memory__number(memory, queue + facts->own.queue_end,
							    4);
	layout->call_return = memory__word(memory, bias + facts->variables.call_return);
	return layout->call_return && limit - layout->interpreter_size < INTERPRETER_SLACK &&
	       read_codelets(facts, memory, layout);
}

static bool is_set(struct process_memory *memory, uint64_t bias, uint64_t flag)
{
	return flag && memory__number(memory, bias + flag, 1);
}

static int lay_out(struct runtime_build *build, struct process_memory *memory,
		   struct runtime_layout *layout)
{
	const struct jvm_facts *facts = build->facts;
	const int err = jvm__read_facts(build, memory, layout->bias);

	if (err)
		return err;
	/* The rest is changing, so each part must be read after the one that says it is ready. */
	memory->cache = NULL;
	layout->kind = RUNTIME_HOTSPOT;
	layout->jvm = (struct jvm_layout){ .has_continuations = facts->major >= 21,
					   .at = facts->at };
	/* 17 makes the interpreter before it loads the first classes, and 21 after. */
	if (!read_interpreter(facts, memory, layout->bias, &layout->jvm) ||
	    !read_heaps(facts, memory, layout->bias, &layout->jvm) ||
	    !memory__word(memory, layout->bias + facts->variables.thread_class))
		return -EAGAIN;
	layout->jvm.has_load_barriers = is_set(memory, layout->bias, facts->uses_zgc) ||
					is_set(memory, layout->bias, facts->uses_shenandoah);
	if (!layout->jvm.has_load_barriers)
		layout->jvm.collections = memory__word(memory,
						       layout->bias + facts->variables.heap) +
					  facts->own.collections;
	jvm_objects__read(&layout->jvm.objects, facts, memory, layout->bias);
	return 0;
}

static bool describe(const struct runtime_build *build, struct process_memory *memory,
		     const struct wire_sighting *sighting, struct strbuf *name)
{
	if (sighting->code.place & JVM_PLACE_COMPILED)
		return jvm__describe_compiled(build->facts, memory, &sighting->code, name);
	return jvm__describe_interpreted(build->facts, memory, &sighting->code, name);
}

/* Where Java waits without a call of its own, these say what for. */
static bool shows(const char *function)
{
	return !strcmp(function, "ObjectMonitor::enter") ||
	       !strcmp(function, "SafepointSynchronize::block") ||
	       !strcmp(function, "VMThread::execute");
}

const struct managed_runtime jvm_runtime = {
	.name = "HotSpot",
	.versions = "17 and 21",
	.reads_through_cache = true,
	.recognize = jvm__recognize,
	.lay_out = lay_out,
	.describe = describe,
	.shows = shows,
};
