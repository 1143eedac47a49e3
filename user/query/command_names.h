/*
 * Names processes by what sets their command lines apart from those of their siblings, the other
 * processes of the same program: "cc1 lvm.c", "ld -o lua", "as for lvm.c".
 *
 * A name has the file that the command is about, if there is one, and then as many more words as it
 * takes to tell it from its siblings in the same capture. Random temporary names are never used. A
 * set may hold several captures. What differs only from one of them to the next, such as a flag or
 * the build's directory, is then left out, so that a step has one name in all.
 */
#ifndef WEFT_QUERY_COMMAND_NAMES_H
#define WEFT_QUERY_COMMAND_NAMES_H

#include "query/replay.h"

/* The set owns the strings. They may hold any bytes, and need escaping. */
struct command_name {
	const char *program; /* "cc1" */
	const char *text;    /* "cc1 lvm.c"; the program alone if there is no more to say */
	/*
	 * The text, with no long word cut. Processes with equal keys are the same step, or repeats
	 * of it. Within a set, equal keys are equal pointers.
	 */
	const char *key;
};

/* For a time: whatever program the process ran last. */
#define LAST_PROGRAM UINT64_MAX

struct command_names;

/* NULL is out of memory. */
struct command_names *command_names__new(void);
void command_names__delete(struct command_names *names);

/*
 * Adds the processes in a replay's range, whatever its filter, during a pass that the caller runs
 * with this among its watchers. Captures are added one after the other, and numbered from 0.
 */
struct watcher command_names__watcher(struct command_names *names, const struct replay *replay);

/* Gives the names. Call it once, after the last capture and before any look-up. */
int command_names__finish(struct command_names *names);

/*
 * The name of what a task's process ran at a time; the instant of an exec belongs to the program
 * that it ends. NULL if no command was seen, as for a kernel thread or a task outside the target.
 */
const struct command_name *command_names__find(const struct command_names *names,
					       unsigned int capture, task_id_t task,
					       uint64_t time_ns);

/*
 * For a list of processes: the text, or NULL if it says no more than the task's own name, or the
 * task has renamed itself. This and the next are for a set of one capture; names may be NULL.
 */
const char *command_names__of_process(const struct command_names *names,
				      const struct task_label *label, uint64_t time_ns);

/*
 * For a sentence: NULL also if the program is one of a kind and was not started by another in the
 * capture, as a server is, whose own name says enough.
 */
const char *command_names__of_thread(const struct command_names *names,
				     const struct task_label *label, uint64_t time_ns);

#endif
