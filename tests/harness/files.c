/* Strings, paths and files that last as long as the test. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

struct kept {
	void *memory;
	struct kept *next;
};

void *test__keep(void *memory)
{
	/* Volatile, or the compiler drops a list that only the leak checker reads. */
	static struct kept *volatile all;
	struct kept *kept = malloc(sizeof(*kept));

	if (!kept || !memory)
		FAIL("%s", strerror(errno));
	*kept = (struct kept){ memory, all };
	all = kept;
	return memory;
}

char *test__format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return test__keep(text);
}

const char *test__path(const char *name)
{
	return test__format("%s/%s", test__dir(), name);
}

char *test__read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "re"), *copy;
	char block[16384], *content;
	size_t total, length;

	if (!file)
		FAIL("cannot open %s: %s", path, strerror(errno));
	copy = open_memstream(&content, &total);
	ASSERT_TRUE(copy);
	while ((length = fread(block, 1, sizeof(block), file)))
		ASSERT_EQ(length, fwrite(block, 1, length, copy));
	if (ferror(file) || fclose(file) || fclose(copy))
		FAIL("cannot read %s: %s", path, strerror(errno));
	if (size)
		*size = total;
	return test__keep(content);
}

void test__write_file(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "we");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		FAIL("cannot write %s: %s", path, strerror(errno));
}
