/*
 * Usage: seed CAPTURE PREFIX
 * Cuts short stretches out of a capture, and writes each as PREFIX.N in the form of fuzz/plain.h:
 * one for each command of the capture target.
 */
#include <stdio.h>
#include <string.h>

#include "capture/format/metadata.h"
#include "capture/format/packer.h"
#include "capture/format/stack_chunks.h"
#include "capture/reader.h"
#include "fuzz/fuzz.h"
#include "fuzz/plain.h"
#include "model/persistence/checkpoint.h"
#include "ui/messages.h"

#define OPENING_EVENTS 24 /* of the capture, which introduce its tasks */
#define STRETCH_EVENTS 160

struct source {
	struct capture_reader *reader;
	struct stack_table *stacks;
	VEC(struct event) events; /* with texts of their own */
};

struct seed {
	FILE *out;
	struct capture_info info;
	struct event events[OPENING_EVENTS + STRETCH_EVENTS];
	size_t count;
};

static void load(struct source *source, const char *path)
{
	const struct event *events;
	ssize_t count;

	REQUIRE(!capture_reader__open(path, &source->reader));
	REQUIRE(!capture_reader__load_stacks(source->reader, &source->stacks));
	while ((count = capture_reader__read(source->reader, &events)) > 0) {
		for (ssize_t i = 0; i < count; i++) {
			struct event event = events[i];
			char *text = calloc(1, event.text_size + 1);

			REQUIRE(text);
			event.text = event.text_size ? memcpy(text, event.text, event.text_size) :
						       text;
			REQUIRE(!vec__push(&source->events, event));
		}
	}
	REQUIRE(!count && source->events.count);
}

static void unload(struct source *source)
{
	for (size_t i = 0; i < source->events.count; i++)
		free((char *)source->events.items[i].text);
	vec__free(&source->events);
	stack_table__delete(source->stacks);
	capture_reader__close(source->reader);
}

/* Takes the opening and the nth stretch, and moves them so that the checkpoint is halfway. */
static void cut(struct seed *seed, const struct source *source, unsigned int nth)
{
	const size_t total = source->events.count;
	size_t skipped;
	uint64_t shift;

	seed->count = MIN(total, ARRAY_SIZE(seed->events));
	skipped = (total - seed->count) * nth / (PLAIN_COMMANDS - 1);
	for (size_t i = 0; i < seed->count; i++)
		seed->events[i] = source->events.items[i < OPENING_EVENTS ? i : i + skipped];
	shift = PLAIN_CHECKPOINT_NS - seed->events[seed->count / 2].time;
	for (size_t i = 0; i < seed->count; i++)
		seed->events[i].time += shift;
	seed->info = *capture_reader__info(source->reader);
	seed->info.start_ns += shift;
	seed->info.end_ns = seed->events[seed->count - 1].time + 1;
}

static void put_header(FILE *out, struct chunk_header header)
{
	memcpy(header.magic, CHUNK_MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, out);
}

static int put_stacks(void *out, const void *payload, size_t size)
{
	put_header(out, (struct chunk_header){ .kind = CHUNK_STACKS });
	fwrite(payload, 1, size, out);
	return 0;
}

static void put_events(FILE *out, const struct event *events, size_t count, uint16_t stream)
{
	struct chunk_header header = { 0 };
	struct packer *packer = packer__new();
	const struct iovec *parts;
	ssize_t part_count;

	REQUIRE(packer);
	REQUIRE(packer__add(packer, events, count, UINT32_MAX) == (ssize_t)count);
	part_count = packer__finish(packer, &header, &parts);
	REQUIRE(part_count > 0);
	header.kind = CHUNK_EVENTS;
	header.stream = stream;
	put_header(out, header);
	for (ssize_t i = 0; i < part_count; i++) {
		if (parts[i].iov_len)
			fwrite(parts[i].iov_base, 1, parts[i].iov_len, out);
	}
	packer__delete(packer);
}

static void put_checkpoint(const struct seed *seed, size_t count)
{
	struct strbuf saved = { 0 };
	struct model *model;

	REQUIRE(!model__new(&(struct model_opts){ &seed->info }, &model));
	REQUIRE(!model__apply(model, seed->events, count) && !model__save(model, &saved));
	put_header(seed->out, (struct chunk_header){ .kind = CHUNK_CHECKPOINT });
	fwrite(strbuf__text(&saved), 1, saved.size, seed->out);
	strbuf__free(&saved);
	model__delete(model);
}

/* Hundreds of names that are all read alike would only draw the mutations away. */
static void put_names(FILE *out, struct names names)
{
	static const enum name_kind bulky[] = { NAME_SYSCALL, NAME_VECTOR, NAME_IRQ, NAME_IMAGE };

	for (size_t i = 0; i < ARRAY_SIZE(bulky); i++)
		names.by_kind[bulky[i]] = (struct hashmap){ 0 };
	put_header(out, (struct chunk_header){ .kind = CHUNK_NAMES });
	names__encode(&names, out);
}

static void put_seed(const struct seed *seed, const struct source *source, uint8_t command)
{
	const bool sealed = capture_reader__totals(source->reader)->sealed;
	const struct plain_head head = { command, sealed ? PLAIN_SEALED : 0, sealed ? 1 : 2 };
	const size_t half = seed->count / 2;

	fwrite(&head, sizeof(head), 1, seed->out);
	put_header(seed->out, (struct chunk_header){ .kind = CHUNK_INFO });
	capture_info__encode(&seed->info, seed->out);
	put_names(seed->out, *capture_reader__names(source->reader));
	put_events(seed->out, seed->events, half, 0);
	if (sealed)
		put_checkpoint(seed, half);
	put_events(seed->out, seed->events + half, seed->count - half, head.streams - 1);
	if (sealed) {
		REQUIRE(!stack_table__encode(source->stacks, put_stacks, seed->out));
		put_header(seed->out, (struct chunk_header){ .kind = CHUNK_INDEX });
	}
	put_header(seed->out, (struct chunk_header){ .kind = CHUNK_END, .watermark = UINT64_MAX });
}

int main(int argc, char **argv)
{
	struct source source = { 0 };

	log__use(&messages_on_stderr);
	REQUIRE(argc == 3);
	load(&source, argv[1]);
	for (unsigned int i = 0; i < PLAIN_COMMANDS; i++) {
		struct seed seed;
		char *path;

		REQUIRE(asprintf(&path, "%s.%u", argv[2], i) > 0);
		seed.out = fopen(path, "we");
		REQUIRE(seed.out);
		cut(&seed, &source, i);
		put_seed(&seed, &source, i);
		REQUIRE(!fclose(seed.out));
		free(path);
	}
	unload(&source);
	return 0;
}
