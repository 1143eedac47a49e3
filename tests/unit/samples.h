/* Small ELF files that a test builds in its own directory, and ways to ask about them. */
#ifndef WEFT_TESTS_SAMPLES_H
#define WEFT_TESTS_SAMPLES_H

#include "harness/command.h"
#include "symbols/binaries.h"

#define SAMPLE_NUMBER 7

#define SHELL(script) RUN_OK("sh", "-ec", script)

void write_text(const char *path, const char *text);

/*
 * Builds sample.c into a shared library with debug information. It has exported(), which calls
 * hidden() and has inner() inlined within outer().
 */
void sample__build(const char *compiler, const char *output);

/* The address of a symbol, as nm gives it. */
uint64_t sample__address(const char *path, const char *symbol);
const char *sample__build_id(const char *path);

/* What the kernel would say of a file that a process, now gone, has mapped. */
struct mapped_file sample__mapped(const char *path);

/* Both last until the test ends. */
struct binaries *sample__binaries(const struct binaries_opts *opts);
struct names *sample__names(void);

/* Returns NULL if the file cannot be held. */
struct binary *sample__hold(struct binaries *binaries, const struct mapped_file *file);
struct binary *sample__open(const char *path);

/* The function at an address, or "?". */
const char *name_at(struct binary *binary, uint64_t address);

/* A stopped child whose root is that directory. Skips the test unless it runs as root. */
pid_t start_in_root(const char *root);

#endif
