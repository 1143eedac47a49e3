/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The verifier goes through a static function anew for each way that leads to it, and through a
 * global one once. But a global one can take neither a walker nor another task. So in the walk over
 * the current task, which most programs have, a part is a global function that makes its own walker.
 */
#ifndef WEFT_BPF_RUNTIMES_JVM_PART_H
#define WEFT_BPF_RUNTIMES_JVM_PART_H

#include "runtimes/memo.h"

/* Begins the definition of name(walker, number), which is to return a number. */
#ifdef WALKS_OTHER
#define PART_WITH(name, number) \
	static __noinline __u64 name(const struct walker *walker, __u64 number)
#define PART(name) static __noinline __u64 name(const struct walker *walker)
#else
#define PART_WITH(name, number)                                                                     \
	static __always_inline __u64 name##_body(const struct walker *walker, __u64 number);        \
                                                                                                    \
	__noinline __u64 jvm__##name(struct walk_scratch *scratch, struct runtime_layout *layout,   \
				     __u64 number)                                                  \
	{                                                                                           \
		/* If it is not used, the compiler does not pass it, which the verifier refuses. */ \
		barrier_var(number);                                                                \
		return takes_stacks() && scratch && layout ?                                        \
			       name##_body(&(struct walker){ NULL, scratch, layout }, number) :     \
			       0;                                                                   \
	}                                                                                           \
                                                                                                    \
	static __always_inline __u64 name(const struct walker *walker, __u64 number)                \
	{                                                                                           \
		return jvm__##name(walker->scratch, walker->layout, number);                        \
	}                                                                                           \
                                                                                                    \
	static __always_inline __u64 name##_body(const struct walker *walker, __u64 number)

/* Likewise, of name(walker). */
#define PART(name)                                                                           \
	static __always_inline __u64 name##_with(const struct walker *walker, __u64 unused); \
                                                                                             \
	static __always_inline __u64 name(const struct walker *walker)                       \
	{                                                                                    \
		return name##_with(walker, 0);                                               \
	}                                                                                    \
                                                                                             \
	PART_WITH(name##_with, unused)
#endif

#endif
