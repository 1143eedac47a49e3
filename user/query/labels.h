/* What rows call things. */
#ifndef WEFT_QUERY_LABELS_H
#define WEFT_QUERY_LABELS_H

#include "base/strbuf.h"
#include "base/table.h"
#include "base/units.h"
#include "capture/event.h"
#include "capture/names.h"
#include "model/task.h"

#define IDLE_LABEL "idle"

/* Its name, or NULL if none was seen. */
static inline const char *task_label__comm(const struct task_label *label)
{
	return label->named ? label->comm : NULL;
}

/* Its name, for where something must stand. */
static inline const char *task_label__shown(const struct task_label *label)
{
	return task_label__comm(label) ?: "?";
}

/* Equal but for their numbers, as those of a pool's threads are. */
bool names_are_alike(const char *a, const char *b);

/* Appends " --tid N", or " --task N" for one that has no tid here. */
void task_label__add_option(const struct task_label *label, struct strbuf *out);

/* Every row about a task begins with these. */
#define TASK_LABEL_COLUMNS                                              \
	{ "task", NULL, VALUE_NUMBER }, { "pid", "PID", VALUE_NUMBER }, \
		{ "tid", "TID", VALUE_NUMBER },                         \
	{                                                               \
		"comm", "COMM", VALUE_TEXT                              \
	}
#define TASK_LABEL_CELLS(label)                                                                  \
	cell__number((label)->id), cell__unless((label)->pid, 0), cell__unless((label)->tid, 0), \
		cell__text(task_label__comm(label))

/* The task that a row's longest duration belongs to. A label of all zeros is none. */
#define WORST_TASK_COLUMNS                                                         \
	{ "max_task", NULL, VALUE_NUMBER }, { "max_tid", "BY TID", VALUE_NUMBER }, \
	{                                                                          \
		"max_comm", NULL, VALUE_TEXT                                       \
	}
#define WORST_TASK_CELLS(label)                                              \
	cell__unless((label)->id, TASK_NONE), cell__unless((label)->tid, 0), \
		cell__text(task_label__comm(label))

/* The capture's name for a number, or else one such as syscall_500, which is kept in spare. */
const char *number_label(const struct names *names, enum name_kind kind, uint64_t number,
			 struct short_text *spare);

/* The same for a syscall, but NULL for SYSCALL_NONE. */
const char *syscall_label(const struct names *names, uint32_t syscall, struct short_text *spare);

/* A path, a kind of file, a global lock, or else the address of a futex, kept in spare; or NULL. */
const char *subject_label(const struct names *names, const struct resource *subject,
			  struct short_text *spare);

/* For a socket, the address of its server; or NULL. */
const char *endpoint_label(const struct names *names, const struct resource *subject,
			   char spare[static ADDRESS_SIZE]);

/* The name of the container that a cgroup is part of, or its short id; or NULL. */
const char *container_label(const struct names *names, uint64_t cgroup, struct short_text *spare);

/* The cgroup or the lock, or NULL. */
static inline const char *restraint__by(const struct restraint *restraint,
					const struct names *names)
{
	return restraint->by ? names__find(names, NAME_FILE, restraint->by) : NULL;
}

/* For the columns restraint and imposed_by. */
#define RESTRAINT_CELLS(names, restraint)                                          \
	cell__text((restraint)->kind ? restraint_names[(restraint)->kind] : NULL), \
		cell__text(restraint__by(restraint, names))

/* A syscall and what it is about. */
struct operation {
	uint32_t syscall; /* SYSCALL_ID() */
	struct resource subject;
};

static inline bool operation__equals(const struct operation *a, const struct operation *b)
{
	return a->syscall == b->syscall && resource__equals(&a->subject, &b->subject);
}

/*
 * Appends fsync(/data/journal), or fsync alone if there is no subject. A path that is longer than
 * path_max loses its first directories.
 */
void operation__describe(const struct operation *operation, const struct names *names,
			 size_t path_max, struct strbuf *out);

/* Where the numbers of such modes have their names. */
enum name_kind mode_kind__names(enum mode_kind kind);

#endif
