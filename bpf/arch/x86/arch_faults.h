/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The start of a page fault has two tracepoints. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_FAULTS_H
#define WEFT_BPF_ARCH_X86_ARCH_FAULTS_H

#define FAULTS_HAVE_TRACEPOINTS 1

#endif
