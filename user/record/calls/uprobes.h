/* Attaching a program to many places in a file, by whichever means the kernel has. */
#ifndef WEFT_RECORD_CALLS_UPROBES_H
#define WEFT_RECORD_CALLS_UPROBES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

struct bpf_link;
struct bpf_program;

bool uprobes__available(void);
bool uprobes__multi_available(void);

/* The first uprobe_multi took a pid to mean one thread, and not its process. */
bool uprobes__multi_filters_processes(void);

/* All zeros is none. */
struct uprobe_places {
	VEC(uint64_t) offsets; /* in the file */
	VEC(uint64_t) cookies;
	/* The offset of a counter that the kernel raises meanwhile, or 0: for each place, or for none. */
	VEC(uint64_t) semaphores;
};

int uprobe_places__add(struct uprobe_places *places, uint64_t offset, uint64_t cookie);
void uprobe_places__clear(struct uprobe_places *places);

struct uprobe_link {
	struct bpf_link *single; /* or NULL */
	int multi_fd;
	int file_fd;
};

/* The caller sets multi, and leaves the rest zero. */
struct uprobes {
	bool multi;
	VEC(struct uprobe_link) links;
};

struct uprobe_request {
	const struct bpf_program *program;
	const struct uprobe_places *places;
	int fd;	   /* of the file */
	pid_t pid; /* the one process that gets the breakpoints; 0 for all */
	bool on_return;
};

/* Before the program loads. */
void uprobes__prepare(const struct uprobes *uprobes, struct bpf_program *program);

/* Does not report its error. */
int uprobes__attach(struct uprobes *uprobes, const struct uprobe_request *request);

void uprobes__detach(struct uprobes *uprobes);
void uprobes__detach_file(struct uprobes *uprobes, int fd);

#endif
