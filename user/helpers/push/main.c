/* weft push: its command line. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/units.h"
#include "base/util.h"
#include "cmd/cmd.h"
#include "cmd/options.h"
#include "helpers/push/push.h"
#include "ui/messages.h"

#define RETRIES_DEFAULT 3
#define RETRIES_MAX	100
#define RETENTION_MAX	36500
#define PASSWORD_MAX	1024
#define CLUSTER_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum {
	OPT_LABEL = OPT_LONG,
	OPT_SPANS,
	OPT_CLUSTER,
	OPT_RETENTION,
	OPT_INIT,
	OPT_USER,
	OPT_PASSWORD_FILE,
	OPT_CA_FILE,
	OPT_RETRIES,
};

struct arguments {
	struct server_opts server;
	struct push_opts push;
	bool only_inits;
	char password[PASSWORD_MAX + sizeof("\r\n")];
};

static const struct option_desc options[] = {
	{ OPT_LABEL, "label", "KEY=VALUE",
	  "add this to the labels of weft record, such as dc=west; may be repeated" },
	{ OPT_SPANS, "spans", NULL, "push every stretch of every thread too, as thread_states" },
	{ OPT_CLUSTER, "cluster", "NAME", "the tables are sharded over this cluster" },
	{ OPT_RETENTION, "retention", "DAYS",
	  "from now on, drop captures that are older; 0 keeps all, as at first" },
	{ OPT_INIT, "init", NULL, "only make or upgrade the tables, and drop what has expired" },
	{ OPT_USER, "user", "NAME", "ClickHouse's user (CLICKHOUSE_USER, or else default)" },
	{ OPT_PASSWORD_FILE, "password-file", "FILE",
	  "its first line is the password (CLICKHOUSE_PASSWORD)" },
	{ OPT_CA_FILE, "ca-file", "FILE", "trust these certificates, in place of the system's" },
	{ OPT_RETRIES, "retries", "N", "how often to try again after a failure that may pass (3)" },
	{ 0 },
};

static int read_password(struct arguments *args, const char *path)
{
	FILE *file = fopen(path, "re");
	struct slice line;
	bool has_failed;

	if (!file)
		return log_error(-errno, "--password-file: cannot open %s: %m", path);
	has_failed = !fgets(args->password, sizeof(args->password), file) && ferror(file);
	fclose(file);
	if (has_failed)
		return log_error(-errno, "--password-file: cannot read %s: %m", path);
	args->password[strcspn(args->password, "\r\n")] = '\0';
	line = slice__of(args->password);
	if (slice__size(line) > PASSWORD_MAX)
		return log_error(-EINVAL,
				 "--password-file: the first line of %s is longer than %d bytes",
				 path, PASSWORD_MAX);
	slice__take(&line, BYTE_ORDER_MARK);
	args->server.password = line.start;
	return 0;
}

static int take_option(void *ctx, int id, char *value)
{
	struct arguments *args = ctx;
	struct push_opts *push = &args->push;

	push->has_spans |= id == OPT_SPANS;
	args->only_inits |= id == OPT_INIT;
	switch (id) {
	case OPT_LABEL:
		return label_list__add_option(&push->labels, value);
	case OPT_CLUSTER:
		push->cluster = value;
		return slice__has_only(slice__of(value), CLUSTER_LETTERS) ?
			       0 :
			       log_error(
				       -EINVAL,
				       "--cluster: a name may have only letters, digits, '_', '-' and '.'");
	case OPT_RETENTION:
		return parse_number(value, RETENTION_MAX, &push->retention_days) ?
			       log_error(-EINVAL, "--retention: '%s' is not a number of days",
					 value) :
			       0;
	case OPT_RETRIES:
		return parse_number(value, RETRIES_MAX, &push->retries) ?
			       log_error(-EINVAL, "--retries: '%s' is not a number from 0 to %d",
					 value, RETRIES_MAX) :
			       0;
	case OPT_USER:
		args->server.user = value;
		return 0;
	case OPT_PASSWORD_FILE:
		return read_password(args, value);
	case OPT_CA_FILE:
		args->server.ca_file = value;
		return 0;
	default:
		return 0;
	}
}

static const struct command_line command_line = {
	.usage =
		"weft push [OPTION...] URL [FILE...]\n"
		"\n"
		"Loads captures into the database weft of a ClickHouse server, which it makes if need be.\n"
		"A capture counts once, however often it is pushed, and is never seen in part. URL is that\n"
		"of the HTTP interface. FILE defaults to weft.data.",
	.lists = { options },
	.examples =
		"  weft push http://localhost:8123\n"
		"  weft push --label release=1.4 --user weft --password-file key https://db:8443 *.data\n"
		"  weft push --init --cluster fleet --retention 30 http://localhost:8123\n",
	.help_column = 24,
	.take = take_option,
};

static int parse_operands(struct arguments *args, int count, char **words)
{
	static const char *const default_paths[] = { DEFAULT_CAPTURE };

	if (!count)
		return log_error(-EINVAL, "push needs ClickHouse's URL. See 'weft push --help'");
	if (args->only_inits && count > 1)
		return log_error(-EINVAL, "--init pushes no file");
	args->server.url = words[0];
	args->push.paths = count > 1 ? (const char *const *)words + 1 : default_paths;
	args->push.path_count = args->only_inits ? 0 : (size_t)MAX(count - 1, 1);
	return 0;
}

int main(int argc, char **argv)
{
	struct arguments args = {
		.server = { .user = getenv("CLICKHOUSE_USER"),
			    .password = getenv("CLICKHOUSE_PASSWORD") },
		.push = { .retention_days = RETENTION_UNCHANGED, .retries = RETRIES_DEFAULT },
	};
	struct server *server = NULL;
	int err, status;

	log__use(&messages_on_stderr);
	signal(SIGPIPE, SIG_IGN);
	err = command_line__parse(&command_line, &args, argc, argv);
	err = err							  ?:
		      parse_operands(&args, argc - optind, argv + optind) ?:
		      server__new(&args.server, &server);
	status = err ? command_line__status(err) : cmd__status(push(server, &args.push));
	server__delete(server);
	vec__free(&args.push.labels);
	return status;
}
