#include "export/profilers/json_output.h"

#include <errno.h>
#include <unistd.h>

#include "base/util.h"

#define WRITE_SIZE    (64 * KIB)
#define COLUMN_MEMORY (4 * MIB)

/* A part of a column in the temporary file. The place of the next part follows its text. */
struct extent {
	uint64_t offset;
	uint64_t size; /* 0 for none */
};

struct json_column {
	struct json json;
	struct strbuf text; /* what comes after the parts in the file */
	size_t counted;	    /* of the text's capacity, in the output's memory */
	size_t items;
	struct extent first;
	uint64_t link; /* where the place of the next part will go */
};

void json_output__init(struct json_output *output, const struct export_job *job)
{
	*output = (struct json_output){ .json.out = &output->text, .job = job };
}

static void json_column__delete(void *value)
{
	struct json_column *column = value;

	strbuf__free(&column->text);
	free(column);
}

void json_output__clear(struct json_output *output)
{
	hashmap__clear(&output->columns, json_column__delete);
	vec__free(&output->in_memory);
	strbuf__free(&output->text);
	if (output->spill)
		fclose(output->spill);
}

static void note_error(struct json_output *output, int err)
{
	if (!output->err)
		output->err = err;
}

static void count_last_item(struct json_output *output)
{
	struct json_column *column = output->filling;

	if (!column)
		return;
	note_error(output, column->text.err);
	output->memory += column->text.capacity - column->counted;
	column->counted = column->text.capacity;
	output->filling = NULL;
}

struct json *json_output__item(struct json_output *output, uint64_t key)
{
	struct json_column *column = hashmap__obtain(&output->columns, key, sizeof(*column));

	count_last_item(output);
	if (!column) {
		/* Nothing is written after a failure, so the item can go anywhere. */
		note_error(output, -ENOMEM);
		return &output->json;
	}
	if (!column->text.size)
		note_error(output, vec__push(&output->in_memory, key));
	column->json.out = &column->text;
	column->items++;
	output->filling = column;
	return &column->json;
}

size_t json_output__count(const struct json_output *output, uint64_t key)
{
	const struct json_column *column = hashmap__find(&output->columns, key);

	return column ? column->items : 0;
}

static int write_at(struct json_output *output, const void *bytes, size_t size, uint64_t offset)
{
	if (!output->spill)
		output->spill = tmpfile();
	for (size_t done = 0; output->spill;) {
		const ssize_t more = pwrite(fileno(output->spill), (const char *)bytes + done,
					    size - done, (off_t)(offset + done));

		if (more <= 0)
			break;
		done += (size_t)more;
		if (done == size)
			return 0;
	}
	return log_error(-errno, "cannot write a temporary file: %m");
}

static int spill_column(struct json_output *output, struct json_column *column)
{
	const struct extent part = { output->spill_size, column->text.size }, none = { 0 };
	int err;

	strbuf__add(&column->text, (const char *)&none, sizeof(none));
	if (column->text.err)
		return column->text.err;
	err = write_at(output, column->text.data, column->text.size, part.offset);
	if (!column->first.size)
		column->first = part;
	else if (!err)
		err = write_at(output, &part, sizeof(part), column->link);
	column->link = part.offset + part.size;
	output->spill_size += column->text.size;
	strbuf__free(&column->text);
	column->counted = 0;
	return err;
}

static void spill(struct json_output *output)
{
	vec__for_each(&output->in_memory, key) {
		struct json_column *column = hashmap__find(&output->columns, *key);

		if (!output->err && column && column->text.size)
			output->err = spill_column(output, column);
	}
	output->in_memory.count = 0;
	output->memory = 0;
}

static void flush(struct json_output *output)
{
	note_error(output, output->text.err);
	if (!output->err)
		output->err = export_job__write(output->job, output->text.data, output->text.size);
	output->written += output->text.size;
	output->text.size = 0;
}

int json_output__drain(struct json_output *output)
{
	count_last_item(output);
	if (output->memory >= COLUMN_MEMORY)
		spill(output);
	if (output->text.size >= WRITE_SIZE)
		flush(output);
	return output->err;
}

/* Appends the text of a part to the output, and moves on to the next. */
static int read_part(struct json_output *output, struct extent *part)
{
	struct strbuf *text = &output->text;
	const size_t size = part->size + sizeof(*part);

	if (!strbuf__reserve(text, size))
		return -ENOMEM;
	if (pread(fileno(output->spill), text->data + text->size, size, (off_t)part->offset) !=
	    (ssize_t)size)
		return log_error(-EIO, "cannot read a temporary file back");
	text->size += part->size;
	memcpy(part, text->data + text->size, sizeof(*part));
	return 0;
}

void json_output__put_column(struct json_output *output, const char *name, uint64_t key)
{
	struct json_column *column;

	count_last_item(output);
	column = hashmap__remove(&output->columns, key);
	json__begin_array(json__key(&output->json, name));
	if (column) {
		for (struct extent part = column->first; part.size && !output->err;) {
			output->err = read_part(output, &part);
			flush(output);
		}
		if (column->text.size)
			strbuf__add(&output->text, column->text.data, column->text.size);
		json_column__delete(column);
	}
	json__end_array(&output->json);
}

int json_output__finish(struct json_output *output)
{
	strbuf__putc(&output->text, '\n');
	flush(output);
	if (!output->err)
		warn_if_too_large_to_view(output->written);
	return output->err;
}
