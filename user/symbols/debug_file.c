#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/util.h"
#include "base/vec.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* Far above real files, and low enough that a made-up one costs little. */
#define CRC_SIZE_MAX	    (16 * GIB)
#define MINI_DEBUG_INFO_MAX (256 * MIB)

struct query {
	const char *build_id; /* may be empty */
	bool has_crc;
	uint32_t crc;
	bool needs_code;
	const char *path; /* of the binary, or of the shared file */
	const char *link; /* the name in the binary's .gnu_debuglink, or NULL */
	struct found_file *found;
};

/* A directory that is laid out like /usr/lib/debug, or like perf's ~/.debug. */
struct place {
	int root;
	const char *root_path;
	const char *dir;
};

typedef bool look_fn(const struct query *query, const struct place *place);

static bool has_crc(const struct elf_file *file, uint32_t wanted)
{
	unsigned char buffer[32 * KIB];
	unsigned long crc = 0;

	if (file->stamp.size > CRC_SIZE_MAX)
		return false;
	for (uint64_t done = 0; done < file->stamp.size;) {
		const ssize_t size = pread(file->fd, buffer, sizeof(buffer), (off_t)done);

		if (size <= 0)
			return false;
		crc = crc32(crc, buffer, (unsigned int)size);
		done += (uint64_t)size;
	}
	return crc == wanted;
}

static bool has_debug_data(const struct elf_file *file)
{
	return elf_file__section_of_type(file, SHT_SYMTAB) ||
	       elf_file__section(file, ".debug_info") || elf_file__section(file, ".debug_str");
}

static bool is_wanted(const struct query *query, const struct elf_file *file)
{
	if (strcmp(file->build_id.hex, query->build_id))
		return false;
	/* A binary and its debug file have the same build id, and may have the same name. */
	if (query->needs_code ? !elf_file__section(file, ".text") : !has_debug_data(file))
		return false;
	return query->build_id[0] || (query->has_crc && has_crc(file, query->crc));
}

PRINTF_LIKE(3, 4)
static bool try_path(const struct query *query, const struct place *place, const char *format, ...)
{
	struct found_file *found = query->found;
	const size_t prefix = strlen(place->root_path);
	va_list args;
	int length, located;

	if (prefix >= sizeof(found->path))
		return false;
	memcpy(found->path, place->root_path, prefix);
	va_start(args, format);
	length = vsnprintf(found->path + prefix, sizeof(found->path) - prefix, format, args);
	va_end(args);
	if (length < 0 || (size_t)length >= sizeof(found->path) - prefix)
		return false;

	located = locate_file(place->root, 0, "%s", found->path + prefix);
	if (elf_file__open(&found->file, open_located(located, NULL)))
		return false;
	if (is_wanted(query, &found->file))
		return true;
	elf_file__close(&found->file);
	return false;
}

static bool try_build_id(const struct query *query, const struct place *place, const char *suffix)
{
	const char *id = query->build_id;

	return strlen(id) > 2 &&
	       try_path(query, place, "%s/.build-id/%.2s/%s%s", place->dir, id, id + 2, suffix);
}

/* The user's directories are the only places that have no root. */
static bool is_users(const struct place *place)
{
	return place->root == AT_FDCWD;
}

static bool try_link(const struct query *query, const struct place *place)
{
	const int length = (int)(basename(query->path) - query->path);
	const char *dir = query->path, *link = query->link;

	if (try_path(query, place, "%s%.*s%s", place->dir, length, dir, link))
		return true;
	if (is_users(place))
		return try_path(query, place, "%s/%s", place->dir, link);
	return try_path(query, place, "%.*s%s", length, dir, link) ||
	       try_path(query, place, "%.*s.debug/%s", length, dir, link);
}

static bool look_for_debug_file(const struct query *query, const struct place *place)
{
	const char *name = basename(query->path);

	if (try_build_id(query, place, ".debug") || (query->link && try_link(query, place)))
		return true;
	/* A directory of what the build made before it stripped it. */
	return is_users(place) && (try_path(query, place, "%s/%s.debug", place->dir, name) ||
				   try_path(query, place, "%s/%s", place->dir, name) ||
				   try_build_id(query, place, "/debug"));
}

static bool look_for_shared_file(const struct query *query, const struct place *place)
{
	const char *below = strstr(query->path, "/.dwz/");

	return try_build_id(query, place, ".debug") || try_path(query, place, "%s", query->path) ||
	       (below && try_path(query, place, "%s%s", place->dir, below));
}

static bool look_for_binary(const struct query *query, const struct place *place)
{
	if (try_build_id(query, place, "") || try_build_id(query, place, ".debug"))
		return true;
	return is_users(place) &&
	       (try_path(query, place, "%s%s", place->dir, query->path) ||
		try_path(query, place, "%s/%s", place->dir, basename(query->path)) ||
		try_build_id(query, place, "/elf") || try_build_id(query, place, "/vdso"));
}

static bool look_everywhere(const struct search_path *search, const struct query *query,
			    look_fn *look)
{
	const struct place roots[] = {
		{ search->process_root, "", SYSTEM_DEBUG_DIR },
		{ search->sysroot, search->sysroot_path ?: "", SYSTEM_DEBUG_DIR },
	};

	for (const char *const *dir = search->debug_dirs; dir && *dir; dir++) {
		if (look(query, &(struct place){ AT_FDCWD, "", *dir }))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (roots[i].root >= 0 && look(query, &roots[i]))
			return true;
	}
	return false;
}

/* What a server gives must pass the same test as any other file. */
static bool try_fetcher(struct fetcher *fetcher, const struct query *query)
{
	const enum fetched_kind kind = query->needs_code ? FETCH_BINARY : FETCH_DEBUG_FILE;
	const char *id = query->build_id;
	struct found_file *found = query->found;
	int fd;

	/* The id may be a capture's word, and the vDSO is in no package. */
	if (!fetcher || !*id || id[strspn(id, "0123456789abcdef")] || query->path[0] == '[')
		return false;
	fd = fetcher->fetch(fetcher, kind, id, query->path);
	if (fd < 0)
		return false;
	snprintf(found->path, sizeof(found->path), FETCHED_PREFIX "%s", id);
	if (!elf_file__open(&found->file, fd) && is_wanted(query, &found->file))
		return true;
	log_warning("debuginfod's file for build id %s is not the right one, and is not used", id);
	elf_file__close(&found->file);
	return false;
}

bool find_debug_file(const struct search_path *search, const struct elf_file *binary,
		     const char *path, struct found_file *found)
{
	struct query query = { .build_id = binary->build_id.hex, .path = path, .found = found };

	if (elf_file__is_intact(binary) &&
	    section_data(elf_file__section(binary, ".gnu_debuglink")))
		query.link = dwelf_elf_gnu_debuglink(binary->elf, &query.crc);
	if (query.link && strchr(query.link, '/'))
		query.link = NULL;
	query.has_crc = query.link != NULL;
	if (look_everywhere(search, &query, look_for_debug_file))
		return true;
	if (search->fetcher && !search->fetcher->for_lines &&
	    elf_file__section_of_type(binary, SHT_SYMTAB))
		return false;
	return try_fetcher(search->fetcher, &query);
}

bool find_shared_debug_file(const struct search_path *search, const char *build_id,
			    const char *path, struct found_file *found)
{
	const struct query query = { .build_id = build_id, .path = path, .found = found };

	return look_everywhere(search, &query, look_for_shared_file) ||
	       try_fetcher(search->fetcher, &query);
}

bool find_binary(const struct search_path *search, const char *build_id, const char *path,
		 struct found_file *found)
{
	const struct query query = {
		.build_id = build_id, .needs_code = true, .path = path, .found = found
	};

	return look_everywhere(search, &query, look_for_binary) ||
	       try_fetcher(search->fetcher, &query);
}

int open_mini_debug_info(const struct elf_file *binary, struct elf_file *mini)
{
	const Elf_Data *packed = section_data(elf_file__section(binary, ".gnu_debugdata"));
	lzma_stream stream = LZMA_STREAM_INIT;
	VEC(char) image = {};
	lzma_ret status;
	int err = 0;

	if (!packed)
		return 0;
	status = lzma_stream_decoder(&stream, MINI_DEBUG_INFO_MAX, 0);
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (status == LZMA_OK && image.count < MINI_DEBUG_INFO_MAX) {
		err = vec__reserve(&image, 64 * KIB);
		if (err)
			break;
		stream.next_out = (uint8_t *)image.items + image.count;
		stream.avail_out = image.capacity - image.count;
		status = lzma_code(&stream, LZMA_FINISH);
		image.count = stream.total_out;
	}
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		return !elf_file__open_image(mini, image.items, image.count);
	vec__free(&image);
	return err;
}
