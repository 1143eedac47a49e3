#include "record/flight/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/slice.h"
#include "base/units.h"

#define MARK_END       ".pending"
#define DIGITS_3       "[0-9][0-9][0-9]"
#define SUFFIX_PATTERN ".[0-9][0-9]" DIGITS_3 DIGITS_3 "T" DIGITS_3 DIGITS_3 "." DIGITS_3 "Z"
#define NAME_ROOM      (NAME_MAX - sizeof("..20270102T030405.678Z" MARK_END))

int shelf__open(struct shelf *shelf, const struct record_opts *opts)
{
	const char *name = basename(opts->path);
	char *directory;
	int err = 0;

	*shelf = (struct shelf){ &opts->flight, -1, .name = name };
	if (strlen(name) > NAME_ROOM)
		return log_error(-ENAMETOOLONG, "%s leaves no room in its name for a time",
				 opts->path);
	if (asprintf(&directory, "%.*s.", (int)(name - opts->path), opts->path) < 0)
		return -ENOMEM;
	shelf->directory_path = realpath(directory, NULL);
	if (shelf->directory_path)
		shelf->directory = open(shelf->directory_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (shelf->directory < 0)
		err = log_error(-errno, "cannot use the directory of %s: %m", opts->path);
	free(directory);
	return err;
}

void shelf__close(struct shelf *shelf)
{
	if (shelf->opts && shelf->directory >= 0)
		close(shelf->directory);
	free(shelf->directory_path);
	*shelf = (struct shelf){ 0 };
}

struct file_name shelf__suffix_at(uint64_t wall_ns)
{
	const time_t seconds = (time_t)(wall_ns / NSEC_PER_SEC);
	struct file_name suffix;
	struct tm utc;
	const size_t size = strftime(suffix.text, sizeof(suffix.text), ".%Y%m%dT%H%M%S",
				     gmtime_r(&seconds, &utc));

	snprintf(suffix.text + size, sizeof(suffix.text) - size, ".%03uZ",
		 (unsigned int)(wall_ns % NSEC_PER_SEC / NSEC_PER_MSEC));
	return suffix;
}

struct file_name mark_of(const char *name)
{
	struct file_name mark;

	snprintf(mark.text, sizeof(mark.text), ".%.*s" MARK_END, (int)(NAME_MAX - sizeof(MARK_END)),
		 name);
	return mark;
}

/* The mark is a new file each time, so that whoever is busy with the last does not remove it. */
int shelf__mark(const struct shelf *shelf, const char *name)
{
	const struct file_name mark = mark_of(name);

	unlinkat(shelf->directory, mark.text, 0);
	if (mknodat(shelf->directory, mark.text, S_IFREG | 0644, 0))
		return log_error(-errno, "cannot make %s/%s: %m", shelf->directory_path, mark.text);
	return 0;
}

/* Each gives the capture's name that an entry stands for, or an empty one. */
typedef struct slice entry_filter(const struct shelf *shelf, const char *entry);

static struct slice if_timed(const struct shelf *shelf, const char *entry)
{
	struct slice rest = slice__of(entry);

	return slice__of(
		slice__take(&rest, shelf->name) && !fnmatch(SUFFIX_PATTERN, rest.start, 0) ? entry :
											     "");
}

static struct slice if_marked(const struct shelf *shelf, const char *entry)
{
	struct slice name = slice__of(entry), rest;

	if (!slice__take(&name, ".") || !slice__ends_with(name, MARK_END))
		return slice__of("");
	name.end -= strlen(MARK_END);
	rest = name;
	if (!slice__take(&rest, shelf->name))
		return slice__of("");
	return slice__is_empty(rest) ||
			       (slice__take(&rest, ".") && slice__has_only(rest, "0123456789T.Z")) ?
		       name :
		       slice__of("");
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(left, right);
}

static int list_entries(const struct shelf *shelf, entry_filter *filter, file_name_list_t *list)
{
	struct dirent **entries;
	const int count = scandirat(shelf->directory, ".", &entries, NULL, NULL);
	int err = 0;

	list->count = 0;
	if (count < 0)
		return log_error(-errno, "cannot list %s: %m", shelf->directory_path);
	for (int i = 0; i < count; i++) {
		const struct slice name = filter(shelf, entries[i]->d_name);
		struct file_name copy = { 0 };

		memcpy(copy.text, name.start, slice__size(name));
		if (!err && *copy.text)
			err = vec__push(list, copy);
		free(entries[i]);
	}
	free(entries);
	vec__sort(list, compare_names);
	return err;
}

int shelf__list_pending(const struct shelf *shelf, file_name_list_t *list)
{
	return list_entries(shelf, if_marked, list);
}

static void remove_capture(const struct shelf *shelf, const char *name)
{
	if (unlinkat(shelf->directory, name, 0))
		log_warning("cannot remove %s/%s: %m", shelf->directory_path, name);
	else if (!unlinkat(shelf->directory, mark_of(name).text, 0))
		log_warning("--keep has removed %s/%s, for which --on-save had not yet succeeded",
			    shelf->directory_path, name);
}

/* Returns false for what is no regular file. */
static bool add_size(const struct shelf *shelf, const char *name, uint64_t *bytes)
{
	struct stat status;

	if (fstatat(shelf->directory, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return false;
	*bytes += (uint64_t)status.st_size;
	return true;
}

/* The clock may have been set back, so the one that is spared need not sort last. */
int shelf__make_room(const struct shelf *shelf, const char *spared)
{
	const struct flight_opts *opts = shelf->opts;
	file_name_list_t list = { 0 };
	uint64_t bytes = 0, count = add_size(shelf, spared, &bytes);
	const int err = opts->keep_count || opts->keep_bytes ?
				list_entries(shelf, if_timed, &list) :
				0;

	for (size_t i = err ? 0 : list.count; i--;) {
		const char *name = list.items[i].text;

		if (!strcmp(name, spared) || !add_size(shelf, name, &bytes))
			continue;
		if (++count > (opts->keep_count ?: UINT64_MAX) ||
		    bytes > (opts->keep_bytes ?: UINT64_MAX))
			remove_capture(shelf, name);
	}
	vec__free(&list);
	return err;
}
