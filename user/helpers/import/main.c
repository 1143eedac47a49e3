/* weft import, for the formats that take their makers' libraries. */
#include "base/log.h"
#include "cmd/import/import.h"
#include "helpers/import/ctf.h"
#include "helpers/import/perf.h"
#include "helpers/import/trace_dat.h"
#include "ui/messages.h"

int main(int argc, char **argv)
{
	static import_reader_t *const readers[IMPORT_FORMATS] = {
		[IMPORT_CTF] = ctf__read,
		[IMPORT_TRACE_DAT] = trace_dat__read,
		[IMPORT_PERF_DATA] = perf__read,
	};

	log__use(&messages_on_stderr);
	return import_with(readers, argc, argv);
}
