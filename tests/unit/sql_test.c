/* weft sql and the export to SQLite, on the capture that script.h describes. */
#include <string.h>

#include "analysis/relations/relations.h"
#include "harness/rows.h"
#include "unit/script.h"

#define MANUAL	 TEST_SOURCE_DIR "/../docs/sql.md"
#define ODD_TEXT "=\"\033,\n\\xff\\xe2\\x82"

/* Without the line of keys. */
static const char *csv(const char *query)
{
	return strchr(WEFT_OK("sql", query, "--csv")->out, '\n') + 1;
}

static const char *ask_sqlite3(const char *query)
{
	return RUN_OK("sqlite3", "-init", "/dev/null", "-batch", "weft.db", query)->out;
}

/* Each row of the query is the report's row with the same key, in each of the query's columns. */
static void expect_same(const json_t *report, const char *key, json_t *rows)
{
	json_t *value;
	const char *name;

	EXPECT_EQ(rows__count(report), rows__count(rows));
	rows__for_each(row, rows) {
		json_t *twin = json_is_string(row__get(row, key)) ?
				       rows__find_str(report, key, row__str(row, key)) :
				       rows__find_int(report, key, row__int(row, key));

		json_object_foreach(row, name, value) {
			EXPECT_STREQ(test__format("%s %s", name, json__text(row__get(twin, name))),
				     test__format("%s %s", name, json__text(value)));
		}
	}
}

static void expect_agreement(const char *by, const char *key, const char *query, const char *option)
{
	expect_same(WEFT_ROWS("report", "--by", by, option), key, WEFT_ROWS("sql", query, option));
}

#define TOTALS "sum(began) AS count, sum(duration_ns) AS total_ns"

static void expect_agreement_under(const char *option)
{
	const char *states = "";

	for (enum state state = 0; state < STATE_IDLE; state++)
		states = test__format("%s, sum(duration_ns * (state = '%s')) AS %s_ns", states,
				      state__name(state), state__name(state));
	expect_agreement("thread", "task",
			 test__format("SELECT task, sum(duration_ns) AS total_ns %s "
				      "FROM thread_states GROUP BY task",
				      states),
			 option);
	expect_agreement("syscall", "name",
			 "SELECT name, " TOTALS ", sum(began AND failed IS 1) AS errors "
			 "FROM syscalls GROUP BY name",
			 option);
	expect_agreement("irq", "name", "SELECT kind, name, " TOTALS " FROM irqs GROUP BY name",
			 option);
	expect_agreement("io", "op",
			 "SELECT op, " TOTALS ", sum(bytes * began) AS bytes FROM io GROUP BY op",
			 option);
	expect_agreement("latency", "task",
			 "SELECT task, " TOTALS " FROM thread_states WHERE state = 'runnable' "
			 "GROUP BY task",
			 option);
}

TEST(sql_totals_agree_with_the_reports)
{
	script__write(SCRIPT_IO);
	expect_agreement_under("--from=0s");
	expect_agreement_under("--from=630us");
	expect_agreement_under("--to=202us");
	expect_agreement_under("--comm=cc");
	script__write(SCRIPT_LOSS);
	expect_agreement_under("--from=0s");
	EXPECT_STREQ("0,1000610000,1000660000,mode,7\n", csv("SELECT * FROM loss"));
	script__write(SCRIPT_PLAIN);
	expect_agreement("cpu", "cpu",
			 "SELECT cpu, sum(duration_ns) AS total_ns FROM cpu_slices GROUP BY cpu",
			 "--from=0s");
}

TEST(sql_rows_tell_the_story)
{
	script__write(SCRIPT_IO);
	EXPECT_STREQ("1,130000,sleep\n2,180000,\n1,310000,blocked\n1,140000,\n",
		     csv("SELECT task, duration_ns, next_state FROM cpu_slices ORDER BY start_ns"));
	EXPECT_STREQ("1,1000290000,160000,,task,2,102,cc,,,\n"
		     "1,1000820000,200000,,irq,,,,irq_0,,nvme0n1\n",
		     csv("SELECT * FROM wakeups ORDER BY time_ns"));
	EXPECT_STREQ("blocked,fsync,/data/journal,nvme0n1\n",
		     csv("SELECT state, syscall, subject, device FROM thread_states WHERE iowait"));
	EXPECT_STREQ(",8:16,\n", csv("SELECT task, device, failed FROM io WHERE op = 'flush'"));
	EXPECT_STREQ("a b\n", csv("SELECT args ->> 1 FROM tasks WHERE exit_code = 3"));
}

TEST(sql_calls_agree_with_weft_calls)
{
	static const char trace[] =
		"8 1.000001: call 1010 main+0x10 (/a) => 2000 work+0x0 (/a)\n"
		"8 1.000002: call 2010 work+0x10 (/a) => 3000 leaf+0x0 (/a)\n"
		"8 1.000004: return 3008 leaf+0x8 (/a) => 2015 work+0x15 (/a)\n"
		"8 1.000008: return 2020 work+0x20 (/a) => 1015 main+0x15 (/a)\n";
	static const char sums[] =
		"SELECT function, sum(began) AS calls, sum(self_ns) AS self_ns, "
		"sum(duration_ns) AS total_ns, sum(no_call) AS no_call FROM calls GROUP BY function";

	test__write_file("in", trace, strlen(trace));
	WEFT_OK("import", "perf-script", "in");
	expect_same(WEFT_ROWS("calls"), "function", WEFT_ROWS("sql", sums));
	EXPECT_STREQ("work,2000\n",
		     csv("SELECT caller, duration_ns FROM calls WHERE function = 'leaf'"));
}

/* The authorizer of SQLite would not name the second table. */
TEST(sql_fills_a_table_that_is_only_joined)
{
	script__write(SCRIPT_PLAIN);
	EXPECT_STREQ("5\n", csv("SELECT count(name) FROM syscalls JOIN tasks USING (task)"));
}

TEST(sql_fills_only_what_it_reads)
{
	const char *filled = "SELECT name FROM dbstat WHERE ncell AND name NOT LIKE 'sqlite%' "
			     "AND name NOT LIKE '%by%'";

	script__write(SCRIPT_IO);
	/* dbstat has a row for each page of the database. */
	EXPECT_STREQ("", csv(filled));
	EXPECT_STREQ("io\n", csv(test__format("%s AND EXISTS (SELECT 1 FROM io)", filled)));
	script__write(SCRIPT_SCHED_ONLY);
	EXPECT_STREQ("", WEFT_OK("sql", "SELECT * FROM tasks")->err);
	EXPECT_CONTAINS("no syscall events", WEFT_OK("sql", "SELECT * FROM syscalls")->err);
}

TEST(sql_values_keep_their_types_and_names_stay_text)
{
	const char *mixed = "VALUES (NULL), (-1), (0.5), ('1'), (9e999)";
	const char *odd = "SELECT comm AS '\033' FROM tasks WHERE task = 1";

	script__write(SCRIPT_PLAIN);
	EXPECT_STREQ("[{\"column1\":null},{\"column1\":-1},{\"column1\":0.5},"
		     "{\"column1\":\"1\"},{\"column1\":null}]",
		     json__text(WEFT_ROWS("sql", mixed)));
	EXPECT_STREQ(ODD_TEXT, row__str(rows__only(WEFT_ROWS("sql", odd)), "\033"));
	EXPECT_STREQ("\\x1b\n=\"\\x1b,\\x0a\\xff\\xe2\\x82\n", WEFT_OK("sql", odd)->out);
	EXPECT_STREQ("\"'=\"\"\\x1b,\n\\xff\\xe2\\x82\"\n", csv(odd));
}

TEST(sql_refuses_all_but_one_reading_statement)
{
	static const char *const refusals[][2] = {
		{ "SELECT nope FROM tasks", "no such column: nope. 'weft sql --schema'" },
		{ "-- nothing", "empty" },
		{ "DELETE FROM tasks RETURNING tid", "only read" },
		{ "ATTACH 'other.db' AS other", "only read" },
		{ "VACUUM INTO 'other.db'", "only read" },
		{ "SELECT 1; SELECT 2", "one statement" },
	};

	EXPECT_CONTAINS("CREATE TABLE wakeups", WEFT_OK("sql", "--schema")->out);
	script__write(SCRIPT_PLAIN);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		const struct command *refused = WEFT("sql", "--", refusals[i][0]);

		EXPECT_EQ(2, refused->status);
		EXPECT_CONTAINS(refusals[i][1], refused->err);
	}
	EXPECT_STREQ("weft.data\n", RUN_OK("ls")->out);
	EXPECT_STREQ("1\n", csv("SELECT 1; -- and a comment"));
	EXPECT_EQ(1, WEFT("sql", "SELECT json('{')")->status);
}

TEST_HOST(the_manuals_queries_run_in_weft_and_in_sqlite3)
{
	char *page = test__read_file(MANUAL, NULL);
	size_t count = 0;

	script__write(SCRIPT_IO);
	WEFT_OK("export", "-o", "weft.db");
	EXPECT_STREQ("ok\n", ask_sqlite3("PRAGMA integrity_check"));
	EXPECT_STREQ("1\n", ask_sqlite3("SELECT task FROM tasks WHERE comm = '" ODD_TEXT "'"));
	for (char *query; (query = strstr(page, "```sql\n")); count++) {
		size_t rows;

		page = query + strlen("```sql\n");
		query = strsep(&page, "`");
		rows = rows__count(WEFT_ROWS("sql", query));
		/* This capture has no stacks and no sockets. */
		EXPECT_EQ(!strstr(query, "FROM samples") && !strstr(query, "FROM requests"),
			  rows > 0);
		EXPECT_STREQ(test__format("%zu\n", rows),
			     ask_sqlite3(test__format("SELECT count(*) FROM (%s)", query)));
	}
	EXPECT_EQ(11, count);
}

TEST_HOST(the_manual_has_every_column)
{
	const char *page = test__read_file(MANUAL, NULL);
	const char *spans = "`start_ns` `end_ns` `duration_ns` `began` `cut_by_loss`";

	for (enum relation_id id = REL_TASKS + 1; id < RELATIONS; id++) {
		const struct table *table = relations[id].table;
		const char *line = strstr(page, test__format("\n| `%s` |", table->name));

		ASSERT_TRUE(line);
		line = test__format("%.*s", (int)strcspn(line + 1, "\n"), line + 1);
		if (strstr(line, "span columns"))
			line = test__format("%s%s", line, spans);
		for (size_t i = 0; i < table->column_count; i++)
			EXPECT_CONTAINS(test__format("`%s`", table->columns[i].key), line);
	}
}

/* A limit on the size of files stands in for a full disk. */
TEST_HOST(a_failed_export_to_sqlite_leaves_the_earlier_file)
{
	const struct command *failed;

	script__write(SCRIPT_IO);
	test__write_file("weft.db", "earlier", strlen("earlier"));
	failed = RUN("sh", "-c", "trap '' XFSZ; ulimit -f 128; exec \"$0\" export -o weft.db",
		     test__built("weft"));
	EXPECT_EQ(1, failed->status);
	EXPECT_CONTAINS("cannot write weft.db", failed->err);
	EXPECT_STREQ("earlier", test__read_file("weft.db", NULL));
	EXPECT_STREQ("weft.data\nweft.db\n", RUN_OK("ls", "-A")->out);
}
