/* The thread that does for the drain whatever needs a file. The drain never waits for it. */
#ifndef WEFT_RECORD_LOADER_H
#define WEFT_RECORD_LOADER_H

#include "record/late_names.h"
#include "unwind/unwinder.h"

struct loader;

struct loader_opts {
	struct binaries *binaries;
	struct unwinder *unwinder;
	struct late_names *names;
};

int loader__new(const struct loader_opts *opts, struct loader **loader);
void loader__delete(struct loader *loader);

/* Has it get hold of a mapped file, and name it. */
int loader__hold(struct loader *loader, const struct mapped_file *file);

/* Has it load the frame rules that a stack needs, unless it is busy with another. */
int loader__learn(struct loader *loader, const struct unwind_space *space,
		  const struct stack_copy *copy);

/* Between these two, the caller has the binaries to itself. */
void loader__pause(struct loader *loader);
void loader__resume(struct loader *loader);

/* Ends the thread once all files are held. Returns its first error. */
int loader__finish(struct loader *loader);

#endif
