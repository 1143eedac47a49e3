/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef WEFT_CMD_CMD_H
#define WEFT_CMD_CMD_H

#include <stdbool.h>

#define DEFAULT_CAPTURE "weft.data"
#define EXIT_USAGE	2

int cmd_record(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_seal(int argc, char **argv);
int cmd_import(int argc, char **argv);
int cmd_draw(int argc, char **argv);
int cmd_info(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_why(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_requests(int argc, char **argv);
int cmd_ps(int argc, char **argv);
int cmd_stacks(int argc, char **argv);
int cmd_lines(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_calls(int argc, char **argv);
int cmd_sql(int argc, char **argv);
int cmd_state(int argc, char **argv);
int cmd_steps(int argc, char **argv);

/* Whether a path leads to the same file as an input, which may be "-". */
bool is_input(const char *input_path, const char *path);

/* Writes a format to the file that the job names, or for "-" to the standard output. */
struct export_job;
int cmd_export__write(const char *format_name, struct export_job *job);

/* The exit status for 0 or a negative errno. Reports the one error that nobody else does. */
int cmd__status(int err);

/* The value of --unwinder, which record and seal share. */
int parse_unwinder(const char *name, bool *libunwind);

/* Reports, as -EINVAL, an option's value that is no directory. */
int check_directory(const char *option, const char *path);

/* The value of --min-percent. */
int parse_min_percent(const char *text, double *percent);

#endif
