#include "fuzz/fuzz.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "ui/messages.h"

/* libFuzzer gives a target no context. */
static char *directory;

static void remove_directory(void)
{
	DIR *files = opendir(directory);

	REQUIRE(files);
	for (const struct dirent *entry; (entry = readdir(files));)
		unlinkat(dirfd(files), entry->d_name, 0);
	closedir(files);
	rmdir(directory);
}

int LLVMFuzzerInitialize(int *argc UNUSED, char ***argv UNUSED)
{
	REQUIRE(asprintf(&directory, "%s/weft-fuzz.XXXXXX", getenv("TMPDIR") ?: "/tmp") > 0);
	REQUIRE(mkdtemp(directory));
	log__use(&messages_on_stderr);
	setlocale(LC_CTYPE, "C.UTF-8");
	return atexit(remove_directory);
}

/* Most of libFuzzer's own mutations move bytes, after which no offset in a file leads anywhere. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	if (size < sizeof(uint64_t) || rand_r(&seed) % 4 == 0)
		return LLVMFuzzerMutate(data, size, room);
	for (int left = 1 + rand_r(&seed) % 4; left; left--) {
		const size_t width = (size_t)1 << rand_r(&seed) % 4;

		LLVMFuzzerMutate(data + rand_r(&seed) % (size - width + 1), width, width);
	}
	return size;
}

const char *fuzz__path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return path;
}

void fuzz__write_file(const char *name, const void *data, size_t size)
{
	const int fd = open(fuzz__path(name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size && !close(fd));
}

int fuzz_command__run(const struct fuzz_command *command)
{
	const int home = open(".", O_PATH | O_CLOEXEC);
	char *argv[FUZZ_WORDS_MAX] = { 0 };
	int argc, status;

	for (argc = 0; command->words[argc]; argc++)
		argv[argc] = (char *)command->words[argc];
	REQUIRE(home >= 0 && !chdir(directory));
	optind = 0;
	status = command->run(argc, argv);
	REQUIRE(!fchdir(home) && !close(home));
	return status;
}
