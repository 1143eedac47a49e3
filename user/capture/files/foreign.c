#include "capture/files/foreign.h"

#include <string.h>

#include "base/util.h"

#define MAGIC_AT(offset, bytes) bytes, sizeof(bytes) - 1, offset
#define MAGIC(bytes)		MAGIC_AT(0, bytes)

#define UNPACK(program) "Unpack it first, or run: " program " -dc FILE | weft COMMAND -"
#define EXTRACT(line)	"Take the capture out of it with: " line
#define COPY_AS_BINARY	"Its line ends were converted on the way. Copy it again, as binary."
#define USE_PERF	"Make a capture of it with: weft import FILE"

static const struct foreign_kind kinds[] = {
	{ MAGIC("\x1f\x8b"), "a gzip file", UNPACK("gzip"), true },
	{ MAGIC("\x28\xb5\x2f\xfd"), "a zstd file", UNPACK("zstd"), true },
	/* pzstd opens with a frame that a decoder skips. */
	{ MAGIC("\x50\x2a\x4d\x18"), "a zstd file", UNPACK("zstd"), true },
	{ MAGIC("\3757zXZ\0"), "an xz file", UNPACK("xz"), true },
	{ MAGIC("BZh"), "a bzip2 file", UNPACK("bzip2"), true },
	{ MAGIC("\x04\x22\x4d\x18"), "an lz4 file", UNPACK("lz4"), true },
	{ MAGIC("PK\3\4"), "a zip archive", EXTRACT("unzip FILE"), true },
	{ MAGIC("7z\xbc\xaf\x27\x1c"), "a 7z archive", EXTRACT("7z x FILE"), true },
	{ MAGIC_AT(257, "ustar"), "a tar archive", EXTRACT("tar -xf FILE"), true },
	{ MAGIC("\x89weft\n"), "a garbled copy", COPY_AS_BINARY, true },
	{ MAGIC("\x89weft\r\r\n"), "a garbled copy", COPY_AS_BINARY, true },
	{ MAGIC("PERFILE2"), "a perf.data file", USE_PERF, true },
	/* From a big-endian machine. */
	{ MAGIC("2ELIFREP"), "a perf.data file", USE_PERF, true },
	{ MAGIC("SQLite format 3"), "an SQLite database", "Open it with: sqlite3 FILE", false },
};

const struct foreign_kind *foreign_kind__of(const void *head, size_t size)
{
	for (const struct foreign_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (size >= kind->offset + kind->size &&
		    !memcmp((const char *)head + kind->offset, kind->magic, kind->size))
			return kind;
	}
	return NULL;
}
