/* Runs the BPF iterators that dump the tasks which are there already, and their mappings. */
#ifndef WEFT_RECORD_LOAD_ITERATORS_H
#define WEFT_RECORD_LOAD_ITERATORS_H

#include <stdint.h>

struct weft_bpf;

/* The caller reports the error. */
int iterators__run(const struct weft_bpf *bpf);

/* Dumps once more the stacks of the sleeping tasks that have a managed runtime's frames. */
int iterators__retake_managed(const struct weft_bpf *bpf);

/* Dumps the stack of one target, if it is asleep. */
int iterators__take_stack(const struct weft_bpf *bpf, uint32_t tid);

#endif
