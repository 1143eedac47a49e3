#include "import/perf_data/mapped.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/util.h"
#include "symbols/binaries.h"

#define ID_ROOM		 20
#define MD5_SIZE	 16
#define MISC_HAS_ID_SIZE (1 << 15)
#define DELETED		 " (deleted)"

static void take_identity(struct perf_mapping *mapping, struct bytes *body, uint16_t misc)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint64_t size = bytes__number(body, 1);
		struct bytes id;

		bytes__take(body, 3);
		id = bytes__take(body, ID_ROOM);
		mapping->build_id = build_id__from_bytes(id.left.start,
							 (ssize_t)MIN(size, slice__size(id.left)));
	} else {
		/* The device is no help: stat() gives another on btrfs and overlayfs. */
		bytes__u64(body);
		mapping->inode = bytes__u64(body);
		mapping->generation = bytes__u64(body);
	}
	mapping->is_code = bytes__u32(body) & PROT_EXEC;
	bytes__u32(body);
}

bool perf_mapping__decode(struct perf_mapping *mapping, struct perf_record record)
{
	struct bytes *body = &record.body;

	*mapping = (struct perf_mapping){ .is_code = !(record.misc & PERF_RECORD_MISC_MMAP_DATA) };
	mapping->pid = bytes__u32(body);
	mapping->tid = bytes__u32(body);
	mapping->start = bytes__u64(body);
	mapping->size = bytes__u64(body);
	mapping->offset = bytes__u64(body);
	if (record.type == PERF_RECORD_MMAP2)
		take_identity(mapping, body, record.misc);
	mapping->path = bytes__text(*body);
	return !body->is_short;
}

int mapped_files__add_build_id(struct mapped_files *files, struct perf_record record)
{
	static const char zeros[ID_ROOM - MD5_SIZE];
	const unsigned int mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct bytes *body = &record.body;
	struct slice bytes, path;
	struct interned *entry;
	struct build_id id;
	uint64_t size;

	bytes__u32(body);
	bytes = bytes__take(body, ID_ROOM).left;
	size = bytes__number(body, 1);
	bytes__take(body, 3);
	path = bytes__text(*body);
	if (body->is_short || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	/* An older perf pads a short id with zeros. */
	if (!(record.misc & MISC_HAS_ID_SIZE))
		size = memcmp(bytes.start + MD5_SIZE, zeros, sizeof(zeros)) ? ID_ROOM : MD5_SIZE;
	id = build_id__from_bytes(bytes.start, (ssize_t)MIN(size, ID_ROOM));
	entry = interner__obtain(&files->paths, path.start, slice__size(path));
	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = (uint32_t)files->build_ids.count + 1;
		return vec__push(&files->build_ids, id);
	}
	/* Two containers can have different files at one path. */
	if (strcmp(files->build_ids.items[entry->number - 1].hex, id.hex))
		files->build_ids.items[entry->number - 1] = (struct build_id){ 0 };
	return 0;
}

const struct build_id *mapped_files__build_id(struct mapped_files *files, struct slice path)
{
	static const struct build_id none;
	const struct interned *entry = interner__obtain(&files->paths, path.start,
							slice__size(path));

	if (!entry)
		return NULL;
	return entry->number ? &files->build_ids.items[entry->number - 1] : &none;
}

bool is_from_this_kernel(struct trace *trace)
{
	const struct capture_info *info = trace__info(trace);
	struct utsname own;

	return info->host && info->kernel && !uname(&own) && !strcmp(info->host, own.nodename) &&
	       !strcmp(info->kernel, own.release);
}

static int copy_name(struct names *to, const struct names *from, enum name_kind kind)
{
	const char *name = names__find(from, kind, BINARY_VDSO);

	return name ? names__set(to, kind, BINARY_VDSO, name) : 0;
}

/* No file has it, but this process may have the same. */
static int name_vdso(struct mapped_files *files, const char *id)
{
	struct names *names = trace__names(files->job->trace), own = { 0 };
	struct binaries *binaries = NULL;
	const char *own_id;
	int err = binaries__new(&(struct binaries_opts){ 0 }, &binaries);

	files->has_vdso = true;
	err = err ?: binaries__hold_vdso(binaries, &own);
	own_id = names__find(&own, NAME_BUILD_ID, BINARY_VDSO);
	if (*id ? own_id && !strcmp(id, own_id) : is_from_this_kernel(files->job->trace))
		err = err					 ?:
			      copy_name(names, &own, NAME_IMAGE) ?:
			      copy_name(names, &own, NAME_BUILD_ID);
	else if (*id)
		err = err ?: names__set(names, NAME_BUILD_ID, BINARY_VDSO, id);
	binaries__delete(binaries);
	names__clear(&own);
	return err ?: names__set(names, NAME_BINARY, BINARY_VDSO, "[vdso]");
}

/* A file that is built again often gets its old inode, but not that inode's generation. */
static bool is_same_inode(const struct mapped_files *files, const struct perf_mapping *mapping,
			  int fd)
{
	struct stat file, trace;
	long generation = 0;

	if (fstat(fd, &file) || file.st_ino != mapping->inode)
		return false;
	if (mapping->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != mapping->generation)
		return false;
	if (!lines__is_file(files->job->lines) || stat(files->job->path, &trace))
		return true;
	return file.st_mtim.tv_sec < trace.st_mtim.tv_sec ||
	       (file.st_mtim.tv_sec == trace.st_mtim.tv_sec &&
		file.st_mtim.tv_nsec <= trace.st_mtim.tv_nsec);
}

/* A name of the kind NAME_BUILD_ID or NAME_STAMP. It is empty if the file cannot be told. */
struct identity {
	enum name_kind kind;
	struct build_id name;
};

/* With a sysroot, the user has said that the files are the right ones. */
static struct identity identify_by_path(struct mapped_files *files,
					const struct perf_mapping *mapping, const char *path)
{
	const char *sysroot = files->job->files.sysroot;
	const int root = open_root(sysroot ?: "/");
	struct identity identity = { NAME_STAMP };
	struct elf_file file;

	if (root < 0)
		return identity;
	if (!elf_file__open(&file, open_located(locate_file(root, 0, "%s", path), NULL))) {
		if (!sysroot && !is_same_inode(files, mapping, file.fd))
			files->unproven++;
		else if (*file.build_id.hex)
			identity = (struct identity){ NAME_BUILD_ID, file.build_id };
		else
			snprintf(identity.name.hex, sizeof(identity.name.hex),
				 "%" PRIu64 ":%" PRIu64, file.stamp.size, file.stamp.mtime_ns);
		elf_file__close(&file);
	} else {
		/* No file has this stamp, so seal finds what is wrong with the path. */
		strcpy(identity.name.hex, "0:0");
	}
	close(root);
	return identity;
}

static struct interned *find_number(struct mapped_files *files, struct slice path, const char *id,
				    uint64_t inode, uint64_t generation)
{
	struct strbuf *key = &files->key;

	key->size = 0;
	strbuf__printf(key, "%s %" PRIu64 " %" PRIu64 " ", id, inode, generation);
	strbuf__add(key, path.start, slice__size(path));
	return key->err ? NULL : interner__obtain(&files->numbers, key->data, key->size);
}

/* Records of one file need not agree on its generation. */
static int number_file(struct mapped_files *files, const struct perf_mapping *mapping,
		       const struct build_id *id, uint32_t *number)
{
	struct names *names = trace__names(files->job->trace);
	struct identity identity = { NAME_BUILD_ID, *id };
	struct slice name = mapping->path;
	struct interned *entry;
	const char *path;

	if (slice__ends_with(name, DELETED))
		name.end -= strlen(DELETED);
	path = trace__keep(files->job->trace, name);
	if (!path)
		return -ENOMEM;
	if (!*id->hex)
		identity = identify_by_path(files, mapping, path);
	entry = find_number(files, name, identity.name.hex, UINT64_MAX, UINT64_MAX);
	if (!entry)
		return -ENOMEM;
	entry->number = entry->number ?: BINARY_VDSO + ++files->last_number;
	*number = entry->number;
	return names__set(names, NAME_BINARY, *number, path) ?:
		       *identity.name.hex ?
		       names__set(names, identity.kind, *number, identity.name.hex) :
		       0;
}

static bool is_memory(struct slice path)
{
	static const char *const starts[] = { "//anon",	   "[heap]",	     "[stack", "[anon",
					      "/dev/zero", "/anon_hugepage", "/SYSV",  "/memfd:" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (slice__starts_with(path, starts[i]))
			return true;
	}
	return slice__is_empty(path);
}

int mapped_files__number(struct mapped_files *files, const struct perf_mapping *mapping,
			 uint32_t *number)
{
	const struct build_id *id = *mapping->build_id.hex ?
					    &mapping->build_id :
					    mapped_files__build_id(files, mapping->path);
	struct interned *entry;
	int err;

	*number = BINARY_NONE;
	if (!id || is_memory(mapping->path))
		return id ? 0 : -ENOMEM;
	/* A 32-bit program has another. */
	if (slice__equals(mapping->path, "[vdso]") && mapping->start > UINT32_MAX) {
		*number = BINARY_VDSO;
		return files->has_vdso ? 0 : name_vdso(files, id->hex);
	}
	entry = find_number(files, mapping->path, id->hex, mapping->inode, mapping->generation);
	if (!entry)
		return -ENOMEM;
	err = entry->number ? 0 : number_file(files, mapping, id, &entry->number);
	*number = entry->number;
	return err;
}

void mapped_files__clear(struct mapped_files *files)
{
	interner__clear(&files->paths);
	vec__free(&files->build_ids);
	interner__clear(&files->numbers);
	strbuf__free(&files->key);
}
