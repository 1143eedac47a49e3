/*
 * Usage: floor empty|clock PLACE,... COMMAND...
 * Runs the command with a BPF program at each place that does nothing, or only reads the clock: the
 * least that any tracer of them can cost. A place is a tracepoint; "fault_end", the perf event that
 * counts minor faults; or a number, the offset of an instruction in the command's file.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "record/load/perf.h"

static int load(enum bpf_prog_type type, const struct bpf_prog_load_opts *opts, bool reads_clock)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const size_t skipped = !reads_clock;

	return bpf_prog_load(type, "floor", "GPL", program + skipped, ARRAY_SIZE(program) - skipped,
			     opts);
}

static bool attach_to_event(int event, int program)
{
	return !ioctl(event, PERF_EVENT_IOC_SET_BPF, program) &&
	       !ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
}

static bool attach_to_fault_end(bool reads_clock)
{
	const int program = load(BPF_PROG_TYPE_PERF_EVENT, NULL, reads_clock);

	for (unsigned int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		if (!attach_to_event(perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1,
							       cpu),
				     program))
			return false;
	}
	return true;
}

static bool attach_to_instruction(const char *path, uint64_t offset, bool reads_clock)
{
	FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "re");
	struct perf_event_attr attr = { .size = sizeof(attr),
					.uprobe_path = (uintptr_t)path,
					.probe_offset = offset };
	char type[16] = "";

	if (!file)
		return false;
	attr.type = (uint32_t)strtoul(fgets(type, sizeof(type), file) ?: "", NULL, 10);
	fclose(file);
	return attach_to_event((int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0),
			       load(BPF_PROG_TYPE_KPROBE, NULL, reads_clock));
}

static bool attach_to_tracepoint(const struct btf *kernel, const char *name, bool reads_clock)
{
	struct bpf_prog_load_opts opts = { sizeof(opts), .expected_attach_type = BPF_TRACE_RAW_TP };
	char type[128];

	snprintf(type, sizeof(type), "btf_trace_%s", name);
	opts.attach_btf_id = (__u32)btf__find_by_name_kind(kernel, type, BTF_KIND_TYPEDEF);
	return bpf_raw_tracepoint_open(NULL, load(BPF_PROG_TYPE_TRACING, &opts, reads_clock)) >= 0;
}

static bool attach(const struct btf *kernel, const char *place, const char *command,
		   bool reads_clock)
{
	if (!strcmp(place, "fault_end"))
		return attach_to_fault_end(reads_clock);
	if (isdigit(*place))
		return attach_to_instruction(command, strtoull(place, NULL, 0), reads_clock);
	return kernel && attach_to_tracepoint(kernel, place, reads_clock);
}

int main(int argc, char **argv)
{
	const struct btf *kernel = btf__load_vmlinux_btf();
	int status;

	if (argc < 4) {
		fputs("Usage: floor empty|clock PLACE,... COMMAND...\n", stderr);
		return EXIT_FAILURE;
	}
	for (const char *place; (place = strsep(&argv[2], ","));) {
		if (!attach(kernel, place, argv[3], !strcmp(argv[1], "clock"))) {
			perror(place);
			return EXIT_FAILURE;
		}
	}
	if (!fork()) {
		execvp(argv[3], argv + 3);
		_exit(127);
	}
	return wait(&status) < 0 || status ? EXIT_FAILURE : EXIT_SUCCESS;
}
