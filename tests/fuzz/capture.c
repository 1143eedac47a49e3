/* Fuzzes the reader, the model, checkpoints, the table of stacks, seal and the reports. */
#include <string.h>
#include <zstd.h>

#include "base/vec.h"
#include "capture/format/chunk.h"
#include "cmd/cmd.h"
#include "fuzz/fuzz.h"
#include "fuzz/plain.h"

#define MAGIC_SIZE   (sizeof(CHUNK_MAGIC) - 1)
#define TEXT_OF(x)   #x
#define TIME_ARG(ns) "@" TEXT_OF(ns)
#define LATE	     "--from", seek_time

static const char seek_time[] = TIME_ARG(PLAIN_CHECKPOINT_NS);

static const struct fuzz_command commands[] = {
	{ cmd_report, { "report" } },
	{ cmd_report, { "report", "--by", "thread", "--json" } },
	{ cmd_report, { "report", "--by", "cpu", "--csv" } },
	{ cmd_report, { "report", "--by", "syscall", "--histogram" } },
	{ cmd_report, { "report", "--by", "irq" } },
	{ cmd_report, { "report", "--by", "latency" } },
	{ cmd_report, { "report", "--by", "io" } },
	{ cmd_report, { "report", "--by", "finding" } },
	{ cmd_report, { "report", LATE } },
	{ cmd_state, { "state", "--at", seek_time } },
	{ cmd_why, { "why" } },
	{ cmd_why, { "why", "--slowest", "2" } },
	{ cmd_why, { "why", "--task", "1", LATE } },
	{ cmd_stacks, { "stacks" } },
	{ cmd_stacks, { "stacks", "--wakers", LATE } },
	{ cmd_calls, { "calls" } },
	{ cmd_calls, { "calls", "--tree", LATE } },
	{ cmd_calls, { "calls", "--trace" } },
	{ cmd_ps, { "ps" } },
	{ cmd_steps, { "steps" } },
	{ cmd_dump, { "dump" } },
	{ cmd_info, { "info" } },
	{ cmd_diff, { "diff", DEFAULT_CAPTURE } },
	{ cmd_sql, { "sql", "SELECT count(*) FROM syscalls" } },
	{ cmd_export, { "export", "--format", "perfetto", "-o", "-" } },
	{ cmd_export, { "export", "--format", "perfetto", "-o", "-", LATE } },
	{ cmd_export, { "export", "--format", "chrome", "-o", "-" } },
	{ cmd_export, { "export", "--format", "pprof", "-o", "-" } },
	{ cmd_export, { "export", "--format", "folded", "--calls", "-o", "-" } },
	{ cmd_export, { "export", "--format", "svg", "-o", "-" } },
	{ cmd_export, { "export", "--format", "speedscope", "-o", "-" } },
	{ cmd_export, { "export", "--format", "firefox", "-o", "-" } },
	{ cmd_export, { "export", "--format", "html", "-o", "-" } },
	{ cmd_export, { "export", "--format", "sqlite", "-o", "out.db" } },
	/* The paths in a capture then lead nowhere outside the target's directory. */
	{ cmd_seal, { "seal", "--sysroot", "." } },
};

_Static_assert(ARRAY_SIZE(commands) == PLAIN_COMMANDS, "the seeds reach each command");

struct wrapper {
	VEC(char) file;
	VEC(struct chunk_header) headers;
	struct chunk_header
		running; /* the right values of the fields that count what came before */
};

static void append(struct wrapper *wrapper, const void *data, size_t size)
{
	REQUIRE(!vec__reserve(&wrapper->file, size + 1));
	memcpy(wrapper->file.items + wrapper->file.count, data, size);
	wrapper->file.count += size;
}

static void count_chunk(struct wrapper *wrapper, struct chunk_header *header)
{
	struct chunk_header *running = &wrapper->running;

	header->sequence += running->sequence;
	header->preceding += running->preceding;
	header->latest += running->latest;
	if (header->kind == CHUNK_END)
		header->index_offset += running->index_offset;
	if (header->kind == CHUNK_INDEX)
		running->index_offset = wrapper->file.count;
	if (header->kind == CHUNK_EVENTS) {
		running->sequence++;
		running->preceding += header->events + header->lost;
		running->latest = MAX(running->latest, header->max_time);
	}
}

static void wrap_chunk(struct wrapper *wrapper, struct chunk_header header, const void *payload,
		       size_t size)
{
	char *packed;

	if (header.kind == CHUNK_INDEX && !size) {
		payload = wrapper->headers.items;
		size = wrapper->headers.count * sizeof(header);
	}
	packed = malloc(ZSTD_compressBound(size));
	REQUIRE(packed);
	count_chunk(wrapper, &header);
	header.size = size;
	header.packed_size =
		size ? ZSTD_compress(packed, ZSTD_compressBound(size), payload, size, -9) : 0;
	header.payload_crc = checksum(packed, header.packed_size);
	header.crc = chunk_header__checksum(&header);
	append(wrapper, &header, sizeof(header));
	append(wrapper, packed, header.packed_size);
	REQUIRE(!vec__push(&wrapper->headers, header));
	free(packed);
}

static void write_wrapped(const struct plain_head *head, const uint8_t *at, const uint8_t *end)
{
	struct file_header file = { .version = FORMAT_VERSION, .streams = head->streams };
	struct wrapper wrapper = { 0 };
	struct chunk_header header;

	memcpy(file.magic, FILE_MAGIC, sizeof(file.magic));
	file.flags = head->flags & PLAIN_SEALED ? FILE_SEALED : 0;
	file.crc = file_header__checksum(&file);
	append(&wrapper, &file, sizeof(file));
	while ((size_t)(end - at) >= sizeof(header)) {
		const uint8_t *payload = at + sizeof(header);

		memcpy(&header, at, sizeof(header));
		at = memmem(payload, end - payload, CHUNK_MAGIC, MAGIC_SIZE) ?: (void *)end;
		wrap_chunk(&wrapper, header, payload, at - payload);
	}
	fuzz__write_file(DEFAULT_CAPTURE, wrapper.file.items, wrapper.file.count);
	vec__free(&wrapper.file);
	vec__free(&wrapper.headers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct plain_head head;

	if (size < sizeof(head))
		return 0;
	memcpy(&head, data, sizeof(head));
	if (head.flags & PLAIN_VERBATIM)
		fuzz__write_file(DEFAULT_CAPTURE, data + sizeof(head), size - sizeof(head));
	else
		write_wrapped(&head, data + sizeof(head), data + size);
	fuzz_command__run(&commands[head.command % ARRAY_SIZE(commands)]);
	return 0;
}
