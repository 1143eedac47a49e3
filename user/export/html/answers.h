/*
 * The answers that a browser shows, as JSON. The exported page holds some, and weft view gives any on
 * request. Each comes from the analysis behind a command. web/page/types.js describes them.
 */
#ifndef WEFT_EXPORT_HTML_ANSWERS_H
#define WEFT_EXPORT_HTML_ANSWERS_H

#include <stdio.h>

#include "analysis/profiles/profile.h"
#include "base/table.h"
#include "export/html/page_tables.h"
#include "text/tables/ordering.h"

/* One JSON object, whose last members are the tables that all in it refer to. */
struct answers {
	struct strbuf out;
	struct json json; /* writes to out */
	struct page_tables tables;
	struct strbuf scratch;
	uint64_t origin_ns;
};

void answers__begin(struct answers *answers, const struct capture_info *info);
int answers__end(struct answers *answers);
void answers__clear(struct answers *answers);

/* In these, a key of NULL adds an item to an array. */

/* Adds a time as that since the capture began. Monotonic ones outgrow a browser's numbers. */
void answers__add_time(struct answers *answers, const char *key, uint64_t time_ns);

/* Adds the scratch text, and empties that. The first adds its number among the names. */
void answers__add_scratch_name(struct answers *answers, const char *key);
void answers__add_scratch(struct answers *answers, const char *key);

/* Adds what print writes, which has escaped it. */
int answers__add_printed(struct answers *answers, const char *key,
			 int (*print)(FILE *file, const void *ctx), const void *ctx);

struct question {
	struct replay_opts opts;
	uint64_t request, goroutine; /* for why; or 0 */
	enum profile_kind kind;
	const char *table;
	struct row_order order;		   /* of a table's rows; it has a limit */
	const struct open_capture *before; /* to compare with; or NULL */
	void *ctx;			   /* the answerer's own */
};

/* Adds members to the open object. */
typedef int answerer(struct answers *answers, struct replay *replay,
		     const struct question *question);

/*
 * Adds an object as the value of a key: the answer, and as "notes" what its analysis had to say. After
 * a failure, which this returns, it has only the notes and "failed".
 */
int answers__ask(struct answers *answers, const char *key, const struct open_capture *capture,
		 answerer *answer, const struct question *question);

answerer answer_why;	 /* its ctx, unless NULL, is a hashmap that gets the tasks on the path */
answerer answer_times;	 /* of the threads, by state */
answerer answer_summary; /* the text of weft report; its ctx, unless NULL, gets the summary */
answerer answer_table;
answerer answer_profile; /* a flame graph and a table of functions */
answerer answer_comparison;
answerer answer_compared_profile;

/* The names by which a browser asks. Both lists end in NULL; kinds that it does not offer are "". */
extern const char *const table_names[];
extern const char *const profile_kind_names[];

/* Whether the capture has what such a profile is made of. */
bool replay__offers_profile(const struct replay *replay, enum profile_kind kind);

/* A sink that adds one table as the value of a key, in the given order. Delete it in any case. */
int answers__table_sink(struct answers *answers, const char *key, const struct row_order *order,
			struct sink **sink);

/* What needs no pass: the heading, the range, and what the capture has. Adds the key "capture". */
void answers__describe_capture(struct answers *answers, const struct replay *replay,
			       const struct open_capture *before);

#endif
