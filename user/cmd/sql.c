#include <errno.h>

#include "base/descriptor.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "export/sqlite/database.h"
#include "export/sqlite/statement.h"

#define QUERY_MAX MIB

enum {
	OPT_SCHEMA = OPT_OWN,
	OPT_QUERY,
};

struct sql_args {
	const char *text;
	bool schema;
	struct query *query;
};

static int parse(void *ctx, int option, const char *value)
{
	struct sql_args *args = ctx;

	if (option == OPT_SCHEMA)
		args->schema = true;
	else
		args->text = value;
	return 0;
}

static int print_schema(void)
{
	struct strbuf schema = { 0 };
	int err;

	database__describe(&schema);
	err = print_text(stdout, &schema);
	strbuf__free(&schema);
	return err;
}

static int compile_standard_input(struct query **query)
{
	char *text = calloc(1, QUERY_MAX + 2);
	size_t size;
	int err;

	if (!text)
		return -ENOMEM;
	size = fread(text, 1, QUERY_MAX + 1, stdin);
	if (ferror(stdin))
		err = log_error(-errno, "cannot read the query: %m");
	else if (strlen(text) < size)
		err = log_error(-EINVAL, "the standard input is no query in UTF-8. To read a "
					 "capture from there, run: weft sql QUERY -");
	else if (size > QUERY_MAX)
		err = log_error(-EINVAL, "the query is longer than the limit of 1 MiB");
	else
		err = query__new(text, query);
	free(text);
	return err;
}

static int check(void *ctx, const struct reading_args *common)
{
	struct sql_args *args = ctx;
	int err;

	if (args->schema) {
		err = print_schema();
		if (err)
			return err;
		return READING_DONE;
	}
	if (!args->text)
		return log_error(
			-EINVAL,
			"sql needs a query, as in: weft sql 'SELECT tid, comm FROM tasks'");
	if (!is_standard_stream(args->text))
		return query__new(args->text, &args->query);
	if (is_standard_stream(common->path))
		return log_error(-EINVAL,
				 "the query and the capture cannot both be -, the standard input");
	return compile_standard_input(&args->query);
}

static int run(void *ctx, struct reading *reading)
{
	const struct sql_args *args = ctx;

	return query__run(args->query, &reading->replay, reading->sink);
}

static const struct option_desc options[] = {
	{ OPT_SCHEMA, "schema", NULL, "print the tables and their columns" },
	{ 0 },
};

int cmd_sql(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis = "weft sql QUERY [OPTION...] [FILE]\n\n"
			    "Runs one SELECT, in SQLite's dialect, on the tables of a capture.\n"
			    "A QUERY of - is read from the standard input.",
		.examples =
			"  weft sql 'SELECT name, count(*) FROM syscalls WHERE failed GROUP BY name'\n"
			"  weft sql --comm cc1 --csv 'SELECT * FROM thread_states'\n"
			"  weft sql --schema\n",
		.options = options,
		.operand = OPT_QUERY,
		.parse = parse,
		.check = check,
		.run = run,
	};
	struct sql_args args = { 0 };
	const int status = reading_command__main(&command, &args, argc, argv);

	query__delete(args.query);
	return status;
}
