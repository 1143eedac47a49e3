/* What the BPF programs must know of the running kernel, and cannot ask libbpf to relocate. */
#ifndef WEFT_RECORD_LOAD_KERNEL_LAYOUT_H
#define WEFT_RECORD_LOAD_KERNEL_LAYOUT_H

#include "control.h"

struct btf;

/* What the kernel's BTF does not tell stays 0. */
struct kernel_layout kernel_layout__read(const struct btf *btf);

#endif
