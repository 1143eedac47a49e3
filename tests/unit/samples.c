#include "unit/samples.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/files.h"

static const char source[] =
	"volatile int sink;\n"
	"int getpid(void);\n"
	"static inline __attribute__((always_inline)) void inner(void) {\n"
	"	__asm__ volatile(\"spot: nop\");\n"
	"}\n"
	"static inline __attribute__((always_inline)) void outer(void) {\n"
	"	sink++; inner(); sink++;\n"
	"}\n"
	"static __attribute__((noinline)) void hidden(void) { sink = getpid(); }\n"
	"void exported(void) {\n"
	"	hidden(); outer(); hidden();\n"
	"}\n";

void write_text(const char *path, const char *text)
{
	test__write_file(path, text, strlen(text));
}

void sample__build(const char *compiler, const char *output)
{
	write_text("sample.c", source);
	SHELL(test__format("%s -O1 -g -shared -fPIC -o %s sample.c", compiler, output));
}

uint64_t sample__address(const char *path, const char *symbol)
{
	const char *script = test__format("nm --synthetic %s | grep ' %s$'", path, symbol);

	return strtoull(SHELL(script)->out, NULL, 16);
}

const char *sample__build_id(const char *path)
{
	return SHELL(test__format("readelf -n %s | awk '/Build ID/ { printf $3 }'", path))->out;
}

struct mapped_file sample__mapped(const char *path)
{
	const int located = locate_file(AT_FDCWD, 0, "%s", path);
	struct stamp stamp;

	ASSERT_TRUE(stamp__read(&stamp, located));
	close(located);
	return (struct mapped_file){
		.number = SAMPLE_NUMBER,
		.path = test__path(path),
		.size = stamp.size,
		.mtime_ns = stamp.mtime_ns,
	};
}

struct binaries *sample__binaries(const struct binaries_opts *opts)
{
	struct binaries *binaries;

	ASSERT_EQ(0, binaries__new(opts ?: &(struct binaries_opts){}, &binaries));
	return test__keep(binaries);
}

struct names *sample__names(void)
{
	return test__keep(calloc(1, sizeof(struct names)));
}

struct binary *sample__hold(struct binaries *binaries, const struct mapped_file *file)
{
	ASSERT_EQ(0, binaries__hold(binaries, file, sample__names()));
	return binaries__get(binaries, file->number);
}

struct binary *sample__open(const char *path)
{
	const struct mapped_file file = sample__mapped(path);

	return sample__hold(sample__binaries(NULL), &file);
}

const char *name_at(struct binary *binary, uint64_t address)
{
	struct location location;

	ASSERT_TRUE(binary);
	ASSERT_EQ(0, binary__find_function(binary, address, &location));
	return location.function ?: "?";
}

pid_t start_in_root(const char *root)
{
	int status;
	pid_t pid;

	if (geteuid())
		SKIP("needs root");
	pid = fork();
	if (!pid)
		_exit(chroot(root) || raise(SIGSTOP));
	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	return pid;
}
