/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The start of a page fault has no tracepoint, but the software perf event that counts it. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_FAULTS_H
#define WEFT_BPF_ARCH_ARM64_ARCH_FAULTS_H

#define FAULTS_HAVE_TRACEPOINTS 0

#endif
