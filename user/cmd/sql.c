#include <errno.h>

#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/database.h"
#include "output/query.h"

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

static int check(void *ctx)
{
	struct sql_args *args = ctx;

	if (args->schema)
		return print_schema() ?: READING_DONE;
	if (!args->text)
		return log_error(
			-EINVAL,
			"sql needs a query, as in: weft sql 'SELECT tid, comm FROM tasks'");
	return query__new(args->text, &args->query);
}

static int run(void *ctx, struct reading *reading)
{
	const struct sql_args *args = ctx;

	return query__run(args->query, &reading->replay, reading->sink);
}

int cmd_sql(int argc, char **argv)
{
	static const struct option options[] = { { "schema", no_argument, NULL, OPT_SCHEMA },
						 { 0 } };
	static const struct reading_command command = {
		.synopsis = "weft sql QUERY [OPTION...] [FILE]\n\n"
			    "Runs one SELECT, in SQLite's dialect, on the tables of a capture.",
		.examples =
			"  weft sql 'SELECT name, count(*) FROM syscalls WHERE failed GROUP BY name'\n"
			"  weft sql --comm cc1 --csv 'SELECT * FROM thread_states'\n"
			"  weft sql --schema\n",
		.options = options,
		.options_help = "  --schema         print the tables and their columns\n",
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
