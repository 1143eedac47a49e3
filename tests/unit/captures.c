#include "unit/captures.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"

#define SAVED_STDERR 200

static struct capture_info info_until(uint64_t end_ns)
{
	return (struct capture_info){
		.start_ns = CAPTURE_START,
		.cpus = CAPTURE_CPUS,
		.host = "a\nhost\xff",
		.missing = "",
		.end_ns = end_ns,
		.attempted = INFO_UNKNOWN,
	};
}

struct capture_writer *capture__begin(unsigned int streams)
{
	const struct capture_info info = info_until(INFO_UNKNOWN);
	const struct capture_writer_opts opts = {
		.fd = open(CAPTURE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
		.path = CAPTURE,
		.streams = streams ?: 1,
		.sealed = !streams,
	};
	struct capture_writer *writer;

	ASSERT_EQ(0, capture_writer__new(&opts, &writer));
	ASSERT_EQ(0, capture_writer__add_info(writer, &info));
	return writer;
}

void capture__add(struct capture_writer *writer, unsigned int stream, struct event event)
{
	ASSERT_EQ(0, capture_stream__add(capture_writer__stream(writer, stream), &event));
}

void capture__flush(struct capture_writer *writer, unsigned int streams, uint64_t watermark)
{
	for (unsigned int i = 0; i < streams; i++) {
		capture_stream__advance(capture_writer__stream(writer, i), watermark);
		ASSERT_EQ(0, capture_stream__flush(capture_writer__stream(writer, i)));
	}
}

void capture__end(struct capture_writer *writer)
{
	const struct capture_info info = info_until(CAPTURE_END);

	ASSERT_EQ(0, capture_writer__finish(writer, &info));
	capture_writer__delete(writer);
}

struct event dumped_task(task_id_t task, const char *name, enum sched_state state, uint16_t cpu)
{
	return (struct event){ CAPTURE_START,
			       name,
			       strlen(name) + 1,
			       task,
			       CPU_NONE,
			       EV_TASK,
			       .info = { .group = task,
					 .pid = 100 + task,
					 .tid = 100 + task,
					 .syscall = SYSCALL_NONE,
					 .task_cpu = cpu,
					 .state = state,
					 .scope = SCOPE_TARGET } };
}

void capture__write_sample(void)
{
	struct capture_writer *writer = capture__begin(3);
	struct names names = { 0 };

	ASSERT_EQ(0, names__set(&names, NAME_SYSCALL, 1, "write"));
	ASSERT_EQ(0, capture_writer__add_names(writer, &names));
	names__clear(&names);
	for (unsigned int i = 0; i < SAMPLE_EVENTS; i++) {
		capture__add(writer, i % 3, mark(CAPTURE_START + i, CAPTURE_START + i));
		if ((i + 1) % (SAMPLE_EVENTS / 4) == 0)
			capture__flush(writer, 3, CAPTURE_START + i);
	}
	capture__end(writer);
}

struct event mark(uint64_t time, uint64_t number)
{
	struct event event = { .time = time, .task = 1, .type = EV_FAULT_ENTER };

	event.fault_enter.address = number;
	return event;
}

/* Small and large values alike, and the extremes. */
static uint64_t random_value(void)
{
	const uint64_t value = (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
	const uint64_t shifted = value >> lrand48() % 64;

	return lrand48() % 2 ? shifted : ~shifted;
}

struct event random_event(unsigned int type, uint64_t time)
{
	static const char text[] = "name\0/a/path\0\0\xff\n";
	const struct event_desc *desc = event_desc__find(type);
	struct event event;

	memset(&event, 0, sizeof(event));
	event.time = time;
	event.type = (uint16_t)type;
	event.task = (task_id_t)random_value();
	event.cpu = lrand48() % 8 ? (uint16_t)(lrand48() % CAPTURE_CPUS) : CPU_NONE;
	for (size_t i = 0; i < desc->field_count; i++) {
		const uint64_t value = random_value();

		memcpy((char *)&event + desc->fields[i].offset, &value, desc->fields[i].size);
		if (!desc->fields[i].size) {
			event.text_size = (uint32_t)(value % (sizeof(text) + 1));
			event.text = text + sizeof(text) - event.text_size;
		}
	}
	if (type == EV_LOSS)
		event.loss.span_ns %= CAPTURE_END - time;
	return event;
}

static void read_events(struct capture_reader *reader, struct contents *contents)
{
	const struct capture_info *info = capture_reader__info(reader);
	VEC(struct event) all = { 0 };
	uint64_t time = info->start_ns;
	const struct event *events;
	ssize_t count;

	ASSERT_TRUE(!vec__reserve(&all, 1));
	while ((count = capture_reader__read(reader, &events)) > 0) {
		for (ssize_t i = 0; i < count; i++) {
			struct event event = events[i];

			ASSERT_TRUE(event.time >= time && event__end(&event) <= info->end_ns);
			ASSERT_TRUE(event.cpu < info->cpus || event.cpu == CPU_NONE);
			ASSERT_TRUE(event_desc__find(event.type));
			ASSERT_TRUE(!event.text_size || !event.text[event.text_size - 1]);
			time = event.time;
			if (event.text_size)
				event.text = memcpy(test__keep(malloc(event.text_size)), event.text,
						    event.text_size);
			ASSERT_TRUE(!vec__push(&all, event));
		}
	}
	contents->err = (int)count;
	contents->events = test__keep(all.items);
	contents->count = all.count;
}

struct contents capture__load(const char *path)
{
	struct contents contents = { 0 };
	struct capture_reader *reader;

	messages__begin();
	contents.err = capture_reader__open(path, &reader);
	if (!contents.err) {
		contents.totals = *capture_reader__totals(reader);
		read_events(reader, &contents);
		capture_reader__close(reader);
	}
	contents.messages = messages__end();
	return contents;
}

void expect_same_events(const struct event *expected, size_t count, const struct contents *actual)
{
	ASSERT_EQ(0, actual->err);
	ASSERT_EQ(count, actual->count);
	for (size_t i = 0; i < count; i++) {
		const struct event *a = &expected[i], *b = &actual->events[i];
		const struct event_desc *desc = event_desc__find(a->type);

		ASSERT_EQ(a->time, b->time);
		ASSERT_EQ(a->type, b->type);
		ASSERT_EQ(a->cpu, b->cpu);
		ASSERT_EQ(a->task, b->task);
		ASSERT_EQ(a->text_size, b->text_size);
		ASSERT_TRUE(!a->text_size || !memcmp(a->text, b->text, a->text_size));
		for (size_t f = 0; f < desc->field_count; f++)
			ASSERT_EQ(event__field(a, &desc->fields[f]),
				  event__field(b, &desc->fields[f]));
	}
}

bool contents__has_loss_at(const struct contents *contents, uint64_t time)
{
	unsigned int classes = 0;

	for (size_t i = 0; i < contents->count; i++) {
		const struct event *event = &contents->events[i];

		if (event->type == EV_LOSS && event->time <= time && time <= event__end(event))
			classes |= 1U << event->loss.class;
	}
	return classes == (1U << LOSS_CLASSES) - 1;
}

size_t find_chunk(const char *bytes, size_t size, enum chunk_kind kind, unsigned int nth)
{
	struct chunk_header header;

	for (size_t at = sizeof(struct file_header); at < size;
	     at += sizeof(header) + header.packed_size) {
		memcpy(&header, bytes + at, sizeof(header));
		if (header.kind == kind && !nth--)
			return at;
	}
	FAIL("too few chunks of kind %d", kind);
}

void messages__begin(void)
{
	const int fd = memfd_create("messages", 0);

	ASSERT_EQ(SAVED_STDERR, dup2(STDERR_FILENO, SAVED_STDERR));
	ASSERT_EQ(STDERR_FILENO, dup2(fd, STDERR_FILENO));
	close(fd);
}

char *messages__end(void)
{
	const off_t size = lseek(STDERR_FILENO, 0, SEEK_END);
	char *text = test__keep(calloc(1, (size_t)size + 1));
	const ssize_t got = pread(STDERR_FILENO, text, (size_t)size, 0);

	dup2(SAVED_STDERR, STDERR_FILENO);
	ASSERT_EQ(size, got);
	return text;
}

size_t count_lines(const char *text)
{
	size_t lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}
