/* Fuzzes the decoder that finds where to probe a function. A probe outside it would do harm. */
#include <fcntl.h>
#include <unistd.h>

#include "base/util.h"
#include "fuzz/fuzz.h"
#include "record/calls/sites.h"
#include "symbols/binaries.h"

#define FUNCTIONS_MAX 32

static void decode_functions(struct code_file *code)
{
	struct function_sites found = { 0 };

	REQUIRE(!binary__symtab(code->binary, &code->symtab));
	for (size_t i = 0; i < MIN(code->symtab->symbols.count, FUNCTIONS_MAX); i++) {
		const struct symbol *function = &code->symtab->symbols.items[i];

		if (code_file__find_sites(code, function, &found) || found.why_not)
			continue;
		REQUIRE(found.sites.count && found.sites.items[0].flags & SITE_ENTRY);
		vec__for_each(&found.sites, site)
			REQUIRE(code_range__holds(&site->body, site->address) ||
				code_range__holds(&site->cold, site->address));
	}
	vec__free(&found.sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binaries *binaries;
	struct code_file code;

	fuzz__write_file("binary", data, size);
	code.fd = open(fuzz__path("binary"), O_RDONLY | O_CLOEXEC);
	REQUIRE(code.fd >= 0);
	REQUIRE(!binaries__new(&(struct binaries_opts){ fuzz__path("") }, &binaries));
	if (!binaries__open(binaries, code.fd, "/binary", 0, &code.binary) &&
	    arch_of_code(binary__elf(code.binary)))
		decode_functions(&code);
	binaries__delete(binaries);
	close(code.fd);
	return 0;
}
