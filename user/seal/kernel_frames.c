#include "seal/kernel_frames.h"

#include <fnmatch.h>
#include <string.h>

#include "base/util.h"

static bool starts_with(const char *name, const char *prefix)
{
	return !strncmp(name, prefix, strlen(prefix));
}

/* The ways from a tracepoint, a function's entry or the sampling timer into a BPF program. */
static bool enters_tracer(const char *name)
{
	static const char *const prefixes[] = {
		"__traceiter_",		 "__bpf_trace_",    "bpf_trace_run",
		"bpf_trampoline_",	 "perf_trace_sys_", "perf_swevent_hrtimer",
		"__perf_event_overflow",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			return true;
	}
	/* At its first instructions, a program of weft's hides the frames that led to it. */
	return !fnmatch("bpf_prog_????????????????_on_*", name, 0);
}

/* What an interrupt does is the kernel's own work, even if it has landed on the tracer. */
static bool enters_interrupt(const struct arch *arch, const char *name)
{
	for (const char *const *entry = arch->interrupt_entries; *entry; entry++) {
		if (starts_with(name, *entry))
			return true;
	}
	return false;
}

/* A function that was interrupted at its first byte has got the name of the padding before it. */
static const char *without_padding(const char *name)
{
	return name && starts_with(name, "__pfx_") ? name + strlen("__pfx_") : name;
}

int add_kernel_frames(const struct arch *arch, struct stack_table *table, const struct names *names,
		      const uint64_t *addresses, size_t count, uint32_t *path)
{
	bool in_tracer = false;
	int err = 0;

	while (!err && count--) {
		const char *name =
			without_padding(names__find(names, NAME_KERNEL, addresses[count]));
		const struct frame frame = { name ?: "[kernel]",
					     .flags = FRAME_KERNEL | (name ? 0 : FRAME_UNNAMED) };
		uint32_t number;

		in_tracer = in_tracer ? !enters_interrupt(arch, frame.function) :
					enters_tracer(frame.function);
		if (!in_tracer) {
			err = stack_table__add_frame(table, &frame, &number);
			if (!err)
				err = stack_table__add_path(table, *path, number, path);
		}
	}
	return err;
}
