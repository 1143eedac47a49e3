/* Hands the BPF programs to the kernel. */
#ifndef WEFT_RECORD_LOAD_LOAD_H
#define WEFT_RECORD_LOAD_LOAD_H

#include <stdint.h>

struct bpf_program;
struct features;
struct weft_bpf;

/* The caller destroys them, also after a failure. */
int open_programs(const struct features *features, struct weft_bpf **bpf);

/* A refusal is reported in one line, which names a file with the verifier's log. */
int load_programs(struct weft_bpf *bpf);

/* How large an LRU map must be, to remember so many entries. */
uint32_t lru_size(uint32_t entries);

/* Runs a program with one argument, on a given CPU or on this one if that is CPU_NONE. */
int run_program(const struct bpf_program *program, uint64_t argument, unsigned int cpu);

#endif
