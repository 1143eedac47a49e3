/* Fuzzes the reader of Go's table of functions. The last bytes are also the functions' data. */
#include "symbols/go/pclntab.h"

#include <string.h>

#include "base/util.h"
#include "fuzz/fuzz.h"

#define TEXT	      0x401000
#define TEXT_SIZE     MIB
#define FUNCDATA_SIZE 32
#define PLACES_MAX    16
#define ROOM	      2

static void look_at(struct pclntab *table, const struct go_function *function, uint64_t address)
{
	const int32_t height = pclntab__height(table, function, address);
	struct location locations[ROOM];
	struct go_function found;
	unsigned int count;

	REQUIRE(pclntab__find(table, address, &found) && found.index == function->index);
	REQUIRE(height == -1 || (height >= 0 && height % 8 == 0));
	count = pclntab__frames(table, function, (struct go_place){ address, address % 2 },
				locations, ROOM);
	REQUIRE(count <= ROOM && count);
	for (unsigned int i = 0; i < count; i++) {
		REQUIRE(strlen(locations[i].function) && locations[i].start == function->start);
		REQUIRE(locations[i].source ? strlen(locations[i].source) && locations[i].line :
					      !locations[i].line);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t tail = MIN(size, FUNCDATA_SIZE);
	const struct pclntab_source source = {
		{ data, size }, { data + size - tail, tail }, TEXT, TEXT + TEXT_SIZE, GO_RELEASE_MAX
	};
	struct go_function function;
	struct pclntab *table;
	uint64_t end = TEXT;

	if (pclntab__new(&source, &table))
		return 0;
	for (uint32_t i = 0; i < pclntab__count(table); i++) {
		if (!pclntab__function_at(table, i, &function))
			continue;
		REQUIRE(end <= function.start && function.start < function.end &&
			function.end <= source.text_end);
		end = function.end;
		for (uint64_t at = function.start; at < MIN(end, function.start + PLACES_MAX); at++)
			look_at(table, &function, at);
	}
	pclntab__delete(table);
	return 0;
}
