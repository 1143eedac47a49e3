/* The few macros and constants that every part uses. */
#ifndef WEFT_BASE_UTIL_H
#define WEFT_BASE_UTIL_H

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, roundup */
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED		  __attribute__((unused))

/* Negative, zero or positive, as qsort() wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC  UINT64_C(1000000000)

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* The place of the highest bit that is set; 0 if none is. */
static inline int highest_bit(uint64_t value)
{
	return 63 - __builtin_clzll(value | 1);
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

#endif
