/* For the tests that start a program first and record it afterwards. */
#ifndef WEFT_TESTS_ATTACH_H
#define WEFT_TESTS_ATTACH_H

#include "live/live.h"

/* "weft record ARGUMENTS...", once it is recording. */
#define ATTACH(...) attach__await(START_RECORD(__VA_ARGS__))

/* A running tests/workloads/service.c. */
struct service {
	struct command *command;
	/* Its first line. */
	const json_t *account;
};

/* @argv runs the workload, perhaps by way of another program. NULL runs it plainly. */
struct service service__start(const char *const argv[]);
/* Opens the gate, and waits until every task has done its work. */
void service__work(const struct service *service);

struct command *attach__await(struct command *weft);
/* Ends the recording as Ctrl-C does, and requires success. */
struct command *attach__finish(struct command *weft);
/* A number as an argument. */
const char *attach__id(int64_t id);
/* CLOCK_MONOTONIC, as --from, --to and --at take it. */
const char *attach__now(void);
/* The names in @rows, sorted and with a space between. */
const char *attach__names(const json_t *rows);

#endif
