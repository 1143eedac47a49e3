/*
 * Usage: floor empty|clock TRACEPOINT,... COMMAND...
 * Runs the command with a BPF program on each tracepoint that does nothing, or only reads the clock:
 * the least that any tracer of them can cost. "fault_end" is the perf event that counts minor faults.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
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

static bool attach_to_fault_end(bool reads_clock)
{
	const int program = load(BPF_PROG_TYPE_PERF_EVENT, NULL, reads_clock);

	for (unsigned int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		const int event = perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, cpu);

		if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) ||
		    ioctl(event, PERF_EVENT_IOC_ENABLE, 0))
			return false;
	}
	return true;
}

static bool attach(const char *tracepoint, bool reads_clock)
{
	struct bpf_prog_load_opts opts = { sizeof(opts), .expected_attach_type = BPF_TRACE_RAW_TP };

	if (!strcmp(tracepoint, "fault_end"))
		return attach_to_fault_end(reads_clock);
	opts.attach_btf_id = (__u32)libbpf_find_vmlinux_btf_id(tracepoint, BPF_TRACE_RAW_TP);
	return bpf_raw_tracepoint_open(NULL, load(BPF_PROG_TYPE_TRACING, &opts, reads_clock)) >= 0;
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 4) {
		fputs("Usage: floor empty|clock TRACEPOINT,... COMMAND...\n", stderr);
		return EXIT_FAILURE;
	}
	for (const char *tracepoint; (tracepoint = strsep(&argv[2], ","));) {
		if (!attach(tracepoint, !strcmp(argv[1], "clock"))) {
			perror(tracepoint);
			return EXIT_FAILURE;
		}
	}
	if (!fork()) {
		execvp(argv[3], argv + 3);
		_exit(127);
	}
	return wait(&status) < 0 || status ? EXIT_FAILURE : EXIT_SUCCESS;
}
