/*
 * An export's JSON, which goes to its file as it grows. Profilers want a table as one array for each
 * column, so arrays can be filled aside, in any order, and put in later. Memory follows the number
 * of those arrays and not their length: the rest waits in a temporary file.
 */
#ifndef WEFT_EXPORT_PROFILERS_JSON_OUTPUT_H
#define WEFT_EXPORT_PROFILERS_JSON_OUTPUT_H

#include "base/json.h"
#include "export/export.h"

struct json_column;

/* Failures stick, and are returned by the next function that returns an error. */
struct json_output {
	struct json json; /* for the caller to write to */

	const struct export_job *job;
	struct strbuf text;
	uint64_t written;
	int err;

	struct hashmap columns;	 /* by key; owns them */
	VEC(uint64_t) in_memory; /* the keys of those that have had items since the last spill */
	size_t memory;		 /* that those items took */
	struct json_column *filling; /* the last to get an item, which memory lacks; or NULL */
	FILE *spill;
	uint64_t spill_size;
};

void json_output__init(struct json_output *output, const struct export_job *job);
void json_output__clear(struct json_output *output);

/* Where to write one more item of a column, before any other call to the output. */
struct json *json_output__item(struct json_output *output, uint64_t key);

size_t json_output__count(const struct json_output *output, uint64_t key);

/* Writes a column as a member of the open object, and empties it. */
void json_output__put_column(struct json_output *output, const char *name, uint64_t key);

/* To be called often: this is what keeps memory small. */
int json_output__drain(struct json_output *output);

/* Writes the rest, and warns of a file that viewers may not open. */
int json_output__finish(struct json_output *output);

#endif
