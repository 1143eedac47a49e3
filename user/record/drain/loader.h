/* The thread that does for the drain whatever needs a file. The drain never waits for it. */
#ifndef WEFT_RECORD_DRAIN_LOADER_H
#define WEFT_RECORD_DRAIN_LOADER_H

#include "record/drain/late_names.h"
#include "record/drain/runtime_reader.h"
#include "unwind/unwinder.h"

struct loader;

struct loader_opts {
	struct binaries *binaries;
	struct unwinder *unwinder;
	struct late_names *names;
	struct runtime_reader *runtimes; /* or NULL */
};

int loader__new(const struct loader_opts *opts, struct loader **loader);
void loader__delete(struct loader *loader);

/* Has it get hold of a mapped file, and name it. */
int loader__hold(struct loader *loader, const struct mapped_file *file);

/* Has it load the frame rules that a stack needs, unless it is busy with another. */
int loader__learn(struct loader *loader, const struct mappings *space,
		  const struct stack_copy *copy);

/* Calls use, which has the binaries to itself, and returns its result. Files queue up meanwhile. */
int loader__lend_binaries(struct loader *loader, int (*use)(void *ctx), void *ctx);

/* Lets go of the files, and of all that was learnt from them. */
int loader__release(struct loader *loader, const struct holdings *holdings);

/* Its first error so far. After one it holds no more files. */
int loader__error(const struct loader *loader);

/* Ends the thread once all files are held. Returns its first error. */
int loader__finish(struct loader *loader);

#endif
