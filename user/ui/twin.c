#include "ui/twin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpu_list.h"
#include "text/tables/printer.h"

/* The pipe holds a turn's text, so that the child need not wait for the parent to want it. */
#define TURN_ROWS  2048
#define PIPE_BYTES MIB

/* Fewer are not worth a fork. The child has the odd turns after these. */
#define SOLITARY_ROWS (4 * TURN_ROWS)

static void become_child(struct twin *twin, const int ends[2])
{
	twin->is_child = true;
	log__use(NULL);
	dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	/* It may be the pager's input, which has to end with the parent. */
	close(STDERR_FILENO);
}

/* If it cannot, the process goes on alone. */
static void split(struct twin *twin)
{
	static char buffer[64 * KIB];
	int ends[2];
	pid_t child;

	if (!has_second_cpu() || pipe2(ends, O_CLOEXEC))
		return;
	fcntl(ends[0], F_SETPIPE_SZ, (int)PIPE_BYTES);
	twin->from_child = fdopen(ends[0], "r");
	child = twin->from_child ? fork() : -1;
	if (!child) {
		become_child(twin, ends);
		return;
	}
	close(ends[1]);
	if (twin->from_child)
		setvbuf(twin->from_child, buffer, _IOFBF, sizeof(buffer));
	else
		close(ends[0]);
	twin->child = MAX(child, 0);
}

static int pass_on_turn(struct twin *twin)
{
	struct strbuf *text = &twin->text;
	const ssize_t size = getdelim(&text->data, &text->capacity, '\0', twin->from_child);

	if (size <= 0 || text->data[size - 1])
		return log_error(-EIO,
				 "the second process, which makes half of the rows, has died");
	text->size = (size_t)size - 1;
	return print_text(stdout, text);
}

/* The child's turn is over. The parent's last one comes before it. */
static int end_round(struct twin *twin)
{
	const int err = printer__flush(twin->printer);

	if (err)
		return err;
	if (twin->child)
		return pass_on_turn(twin);
	return putchar('\0') == EOF || fflush(stdout) ? -EPIPE : 0;
}

static bool is_split(const struct twin *twin)
{
	return twin->is_child || twin->child;
}

static bool is_childs_row(uint64_t row)
{
	return row / TURN_ROWS % 2;
}

int twin__next_row(struct twin *twin)
{
	const uint64_t row = twin->rows++;
	int err = 0;

	if (row == SOLITARY_ROWS) {
		err = printer__flush(twin->printer);
		if (!err)
			split(twin);
	} else if (is_split(twin) && row % (2 * TURN_ROWS) == 0) {
		err = end_round(twin);
	}
	if (err)
		return err;
	return !is_split(twin) || is_childs_row(row) == twin->is_child;
}

int twin__finish(struct twin *twin, int err)
{
	if (!err && is_split(twin) && is_childs_row(twin->rows - 1))
		err = end_round(twin);
	if (twin->is_child)
		_exit(EXIT_SUCCESS);
	if (twin->child) {
		kill(twin->child, SIGKILL);
		waitpid(twin->child, NULL, 0);
	}
	if (twin->from_child)
		fclose(twin->from_child);
	strbuf__free(&twin->text);
	return err;
}
