/* Fuzzes the reader of the names that a JIT gives its code. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t addresses[] = { 0, 0x1000, 0x1044, 0x1100, INT64_MAX, UINT64_MAX };
	struct jit_map *map;

	REQUIRE(!mkdir(fuzz__path("tmp"), 0700));
	fuzz__write_file("tmp/perf-1.map", data, size);
	REQUIRE(!jit_map__load(&(struct jit_map_opts){ .sysroot = fuzz__path(""), .pid = 1 },
			       &map));
	for (size_t i = 0; i < sizeof(addresses) / sizeof(*addresses); i++) {
		const char *name = jit_map__find(map, addresses[i]);

		REQUIRE(!name || (name[0] && !strpbrk(name, "\r\n") &&
				  memmem(data, size, name, strlen(name))));
	}
	jit_map__delete(map);
	REQUIRE(!unlink(fuzz__path("tmp/perf-1.map")) && !rmdir(fuzz__path("tmp")));
	return 0;
}
