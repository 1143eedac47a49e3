/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What walks have found out already. Stacks repeat themselves, and each read of the process is a
 * helper's call. An answer holds for as long as the scratch has the same salt, which is for one walk
 * unless the runtime knows better.
 */
#ifndef WEFT_BPF_RUNTIMES_MEMO_H
#define WEFT_BPF_RUNTIMES_MEMO_H

#include "runtimes/walker.h"

/* No answer is kept for longer, in case that something changes which no epoch tells of. */
#define MEMO_LIFE_BITS 27 /* of nanoseconds */

/* Keeps the answers for later walks of this process, until the epoch is another. */
static __always_inline void memo__keep_during(const struct walker *walker, __u64 epoch)
{
	struct walk_scratch *scratch = walker->scratch;
	const struct task_struct *task = (const struct task_struct *)scratch->task;
	const __u32 process = BPF_CORE_READ(task, tgid);

	scratch->salt = mix(mix(mix(mix(scratch->space, process), epoch), control.forgotten_code),
			    bpf_ktime_get_ns() >> MEMO_LIFE_BITS);
}

static __always_inline struct memo *memo__slot(const struct walker *walker, __u64 tag)
{
	return &walker->scratch->memos[opaque(mix(tag, 0) >> (64 - MEMO_BITS))];
}

/* A question is an address or a hash. Returns 0 for one that is not remembered. */
static __always_inline __u64 memo__recall(const struct walker *walker, __u64 question)
{
	const __u64 tag = question ^ walker->scratch->salt;
	const struct memo *memo = memo__slot(walker, tag);

	return memo->tag == tag ? memo->answer : 0;
}

static __always_inline __u64 memo__remember(const struct walker *walker, __u64 question,
					    __u64 answer)
{
	const __u64 tag = question ^ walker->scratch->salt;

	*memo__slot(walker, tag) = (struct memo){ tag, answer };
	return answer;
}

/* As walker__word(), for one that many frames lead to. */
static __always_inline __u64 memo__word(const struct walker *walker, __u64 from)
{
	return memo__recall(walker, from) ?:
					    memo__remember(walker, from, walker__word(walker, from));
}

#endif
