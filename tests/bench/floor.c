/*
 * Usage: floor empty|clock TRACEPOINT,... COMMAND...
 * Runs the command with a BPF program on each tracepoint that does nothing, or only reads the clock:
 * the least that any tracer of them can cost.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

static int attach(const char *tracepoint, bool reads_clock)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const struct bpf_prog_load_opts opts = {
		.sz = sizeof(opts),
		.expected_attach_type = BPF_TRACE_RAW_TP,
		.attach_btf_id = (__u32)libbpf_find_vmlinux_btf_id(tracepoint, BPF_TRACE_RAW_TP),
	};
	const size_t skipped = !reads_clock;
	const int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, "floor", "GPL", program + skipped,
				     ARRAY_SIZE(program) - skipped, &opts);

	return fd < 0 ? fd : bpf_raw_tracepoint_open(NULL, fd);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 4) {
		fputs("Usage: floor empty|clock TRACEPOINT,... COMMAND...\n", stderr);
		return EXIT_FAILURE;
	}
	for (const char *tracepoint; (tracepoint = strsep(&argv[2], ","));) {
		if (attach(tracepoint, !strcmp(argv[1], "clock")) < 0) {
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
