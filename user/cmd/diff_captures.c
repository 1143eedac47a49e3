#include "cmd/diff_captures.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "capture/files/file.h"
#include "cmd/cmd.h"

/* All are open at once. */
#define CAPTURES_MAX 200

/* getopt moves the operands behind the options, so a word is later known only by its address. */
int diff_captures__note_vs(struct diff_captures *captures, char **argv)
{
	if (captures->has_vs)
		return log_error(-EINVAL, "there are two sides: give --vs once");
	captures->has_vs = true;
	for (char **word = argv + optind; *word; word++) {
		if (vec__push(&captures->after_vs, *word))
			return -ENOMEM;
	}
	return 0;
}

static bool follows_vs(const struct diff_captures *captures, const char *word)
{
	vec__for_each(&captures->after_vs, later) {
		if (*later == word)
			return true;
	}
	return false;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* A capture may be compared with itself. But twice on one side, it would hide the noise. */
static int refuse_repeats(const struct diff_captures *captures)
{
	const size_t before = captures->counts[BEFORE];

	for (size_t i = 0; i < captures->list.count; i++) {
		for (size_t j = 0; j < i; j++) {
			const char *a = captures->list.items[j].path;
			const char *b = captures->list.items[i].path;

			if (is_standard_stream(a) && is_standard_stream(b))
				return log_error(
					-EINVAL,
					"only one of the captures can be -, the standard input");
			if ((i < before) == (j < before) && is_same_file(a, b))
				return log_error(
					-EINVAL,
					"%s and %s are one file. Each capture of a side must be a run of its own",
					a, b);
		}
	}
	return 0;
}

int diff_captures__take(struct diff_captures *captures, int argc, char **argv)
{
	const int given = argc - optind;
	int err = 0;

	if (!captures->has_vs && (!given || given > SIDES))
		return log_error(
			-EINVAL,
			"diff compares two captures, or two groups with --vs between them. See 'weft diff --help'");
	if (given > CAPTURES_MAX)
		return log_error(-EINVAL, "diff takes at most %d captures", CAPTURES_MAX);
	for (int i = optind; !err && i < argc; i++) {
		const bool after = captures->has_vs ? follows_vs(captures, argv[i]) : i > optind;

		captures->counts[after ? AFTER : BEFORE]++;
		err = vec__push(&captures->list, (struct diff_capture){ argv[i] });
	}
	if (err)
		return err;
	if (captures->has_vs && (!captures->counts[BEFORE] || !captures->counts[AFTER]))
		return log_error(-EINVAL,
				 "--vs needs captures on both sides: weft diff A1 A2 --vs B1 B2");
	optind = captures->counts[AFTER] ? argc - 1 : argc;
	if (captures->counts[AFTER])
		return refuse_repeats(captures);
	captures->counts[AFTER] = 1;
	return vec__push(&captures->list, (struct diff_capture){ DEFAULT_CAPTURE });
}

int diff_captures__open(struct diff_captures *captures, struct replay *last)
{
	for (size_t i = 0; i + 1 < captures->list.count; i++) {
		struct diff_capture *capture = &captures->list.items[i];
		int err = open_capture__open(&capture->file, capture->path, CHECK_AS_READ);

		if (!err)
			err = replay__begin(&capture->replay, &capture->file, last->opts);
		if (!err)
			err = vec__push(&captures->replays, &capture->replay);
		if (err)
			return err;
	}
	return vec__push(&captures->replays, last);
}

void diff_captures__clear(struct diff_captures *captures)
{
	vec__for_each(&captures->list, capture) {
		replay__end(&capture->replay);
		open_capture__close(&capture->file);
	}
	vec__free(&captures->list);
	vec__free(&captures->replays);
	vec__free(&captures->after_vs);
}
