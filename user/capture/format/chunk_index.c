#include "capture/format/chunk_index.h"

/* Whether the chunks are those of one whole stream, and fill the file up to the index. */
static bool is_sound(const struct chunk_index *index)
{
	uint64_t offset = sizeof(struct file_header);
	uint32_t sequence = 0;

	for (size_t i = 0; i < index->count; i++) {
		const struct chunk_header *header = &index->headers[i];

		if (!chunk_header__is_valid(header) || header->stream ||
		    header->sequence != sequence || header->kind == CHUNK_END)
			return false;
		sequence += header->kind == CHUNK_EVENTS;
		offset += sizeof(*header) + header->packed_size;
	}
	return offset == index->end.index_offset && sequence == index->end.sequence;
}

int chunk_index__load(struct chunk_index *index, struct chunk_file *file)
{
	struct chunk_header header;
	char *payload;
	int found;

	if (!(file->header.flags & FILE_SEALED) || file->header.streams != 1)
		return 0;
	found = chunk_file__load(file, file->size - sizeof(header), CHUNK_END, &index->end,
				 &payload);
	free(payload);
	if (found <= 0)
		return found;
	found = chunk_file__load(file, index->end.index_offset, CHUNK_INDEX, &header, &payload);
	index->headers = (struct chunk_header *)payload;
	if (found <= 0)
		return found;
	/*
	 * Of two copies that were joined, the end of the second points at the index of the first.
	 */
	if (index->end.index_offset + 2 * sizeof(header) + header.packed_size != file->size)
		return 0;
	index->count = header.size / sizeof(header);
	return is_sound(index);
}
