/* What the libFuzzer targets share. Each works in an empty directory of its own. */
#ifndef WEFT_TESTS_FUZZ_H
#define WEFT_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* What fails here is a finding, or else the fuzzer itself is broken. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

#define FUZZ_WORDS_MAX 10

struct fuzz_command {
	int (*run)(int argc, char **argv);
	const char *words[FUZZ_WORDS_MAX]; /* end in NULL */
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* The absolute path of a file in the target's directory. Valid until the next call. */
const char *fuzz__path(const char *name);

void fuzz__write_file(const char *name, const void *data, size_t size);

/* Runs a subcommand of weft in this process and that directory, and returns its exit status. */
int fuzz_command__run(const struct fuzz_command *command);

#endif
