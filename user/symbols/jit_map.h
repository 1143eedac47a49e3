/* The names that a JIT gives its code in /tmp/perf-PID.map. */
#ifndef WEFT_SYMBOLS_JIT_MAP_H
#define WEFT_SYMBOLS_JIT_MAP_H

#include <stdint.h>

struct jit;
struct jit_map;

struct jit_map_opts {
	const char *sysroot; /* NULL for / */
	uint32_t pid, ns_pid;
	/* CLOCK_REALTIME: a file last written before this is another process's. */
	uint64_t since_ns;
	const struct jit *known; /* or NULL */
};

/*
 * A process without such a file has an empty map. So has one whose file cannot be read, with a
 * warning.
 */
int jit_map__load(const struct jit_map_opts *opts, struct jit_map **map);
void jit_map__delete(struct jit_map *map);

/* The last name that was given to an address, or NULL. It stays the map's. */
const char *jit_map__find(const struct jit_map *map, uint64_t address);

#endif
