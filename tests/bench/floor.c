/*
 * Usage: floor COMMAND...
 * Runs the command with empty BPF programs on the entry and exit of syscalls: the least that any
 * tracer of them can cost.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int attach_empty(const char *tracepoint)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const struct bpf_prog_load_opts opts = {
		.sz = sizeof(opts),
		.expected_attach_type = BPF_TRACE_RAW_TP,
		.attach_btf_id = (__u32)libbpf_find_vmlinux_btf_id(tracepoint, BPF_TRACE_RAW_TP),
	};
	const int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, "empty", "GPL", program, 2, &opts);

	return fd < 0 ? fd : bpf_raw_tracepoint_open(NULL, fd);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2 || attach_empty("sys_enter") < 0 || attach_empty("sys_exit") < 0) {
		perror("floor");
		return EXIT_FAILURE;
	}
	if (!fork()) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	return wait(&status) < 0 || status ? EXIT_FAILURE : EXIT_SUCCESS;
}
