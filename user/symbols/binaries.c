#include "symbols/binaries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/strbuf.h"
#include "base/util.h"
#include "base/vec.h"
#include "capture/event.h"
#include "symbols/internal.h"

#define VDSO_PATH "[vdso]"

struct entry {
	struct binary *binary;
	struct binary *first; /* others may still point to one that has been overwritten */
	const char *why_not;
	int err;
	bool tried_names;
};

struct root {
	uint32_t mount_ns;
	int fd;
};

struct binaries {
	struct search_path search;
	const struct names *names;
	struct hashmap entries;	    /* by number */
	VEC(struct binary *) open;  /* each once, whatever numbers it has */
	VEC(struct root) roots;	    /* of traced processes that do not share ours; newest last */
	VEC(struct binary *) named; /* by the user; they stay open */
	struct jits jits;
	uint32_t own_mount_ns;
};

static uint32_t own_mount_ns(void)
{
	struct stat st;

	return stat("/proc/self/ns/mnt", &st) ? 0 : (uint32_t)st.st_ino;
}

int binaries__new(const struct binaries_opts *opts, struct binaries **binaries)
{
	const char *sysroot = opts->sysroot ?: "/";
	const int root = open_root(sysroot);
	struct binaries *made;

	if (root < 0)
		return log_error(root, "cannot use %s as the root of the recorded files: %m",
				 sysroot);
	made = calloc(1, sizeof(*made));
	if (!made) {
		close(root);
		return -ENOMEM;
	}
	made->search = (struct search_path){
		.debug_dirs = opts->debug_dirs,
		.process_root = -1,
		.sysroot = root,
		.sysroot_path = opts->sysroot,
	};
	made->own_mount_ns = own_mount_ns();
	*binaries = made;
	return 0;
}

void binaries__delete(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec__for_each(&binaries->open, binary)
		binary__delete(*binary);
	vec__for_each(&binaries->roots, root)
		close(root->fd);
	close(binaries->search.sysroot);
	vec__free(&binaries->open);
	vec__free(&binaries->named);
	vec__free(&binaries->roots);
	jits__clear(&binaries->jits);
	hashmap__clear(&binaries->entries, free);
	free(binaries);
}

static const char *explain(int err)
{
	switch (err) {
	case -ENOENT:
	case -ENOTDIR:
		return "file not found";
	case -ESTALE:
		return "file has changed";
	case -ENOEXEC:
		return "not an ELF file";
	case -EMFILE:
		return "too many open files: raise ulimit -n";
	default:
		return strerrordesc_np(-err) ?: "cannot be read";
	}
}

static void give_up(struct entry *entry, int err)
{
	entry->why_not = explain(err);
	entry->err = err;
}

static struct binary *find_open(const struct binaries *binaries, const struct elf_file *file)
{
	vec__for_each(&binaries->open, binary) {
		const struct elf_file *open = binary__file(*binary);

		if (!memcmp(&open->stamp, &file->stamp, sizeof(file->stamp)) &&
		    !strcmp(open->build_id.hex, file->build_id.hex) &&
		    same_file(open->fd, file->fd))
			return *binary;
	}
	return NULL;
}

/* Takes the file. The root is that of the process, or negative. */
static int adopt(struct binaries *binaries, struct entry *entry, struct elf_file *file,
		 const char *path, int root)
{
	struct search_path search = binaries->search;
	int err = vec__reserve(&binaries->open, 1);

	entry->binary = find_open(binaries, file);
	search.process_root = root;
	if (entry->binary || err)
		elf_file__close(file);
	else
		err = binary__new(file, path, &search, &entry->binary) ?:
			      vec__push(&binaries->open, entry->binary);
	entry->first = entry->first ?: entry->binary;
	return err;
}

static int find_root(const struct binaries *binaries, uint32_t mount_ns)
{
	for (size_t i = binaries->roots.count; i--;) {
		if (binaries->roots.items[i].mount_ns == mount_ns)
			return binaries->roots.items[i].fd;
	}
	return -1;
}

/*
 * Keeps a way into a container for those of its processes that are gone before we hear of them.
 * The number of a namespace is given out again, so a new root hides an old one.
 */
static int remember_root(struct binaries *binaries, const struct mapped_file *file)
{
	const struct root root = { file->mount_ns, open_process_root(file->pid) };
	int known = find_root(binaries, file->mount_ns);
	int err = 0;

	if (root.fd < 0)
		return 0;
	if (file->mount_ns == binaries->own_mount_ns &&
	    same_file(root.fd, binaries->search.sysroot))
		known = binaries->search.sysroot;
	if (!same_file(root.fd, known)) {
		err = vec__push(&binaries->roots, root);
		if (!err)
			return 0;
	}
	close(root.fd);
	return err;
}

int binaries__open(struct binaries *binaries, int fd, const char *path, uint32_t pid,
		   struct binary **binary)
{
	/* No namespace has the number 0, so this root is found only here. */
	const struct root root = { 0, pid ? open_process_root(pid) : -1 };
	struct entry entry = { 0 };
	struct elf_file file;
	int err;

	if (root.fd >= 0 && vec__push(&binaries->roots, root)) {
		close(root.fd);
		return -ENOMEM;
	}
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	err = elf_file__open(&file, fd < 0 ? -errno : fd);
	if (!err)
		err = adopt(binaries, &entry, &file, path, root.fd);
	if (!err)
		err = vec__push(&binaries->named, entry.binary);
	*binary = entry.binary;
	return err;
}

/* Needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. */
static int locate_mapping(const struct mapped_file *file)
{
	return locate_file(AT_FDCWD, 0, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
			   file->start, file->end);
}

/*
 * The process may have mapped another file there by now. The stamp alone would not tell, since the
 * small plug-ins of one package often share theirs, so a file of the right name comes first.
 */
static int open_mapped(const struct binaries *binaries, const struct mapped_file *file, int root)
{
	const struct stamp stamp = { .size = file->size, .mtime_ns = file->mtime_ns };
	const char *name = basename(file->path);
	int fd, renamed;

	fd = open_located(require_name(locate_mapping(file), name), &stamp);
	if (fd < 0) {
		const int program = locate_file(AT_FDCWD, 0, "/proc/%u/exe", file->pid);

		fd = open_located(require_name(program, name), &stamp);
	}
	if (fd < 0 && root >= 0)
		fd = open_located(locate_file(root, 0, "%s", file->path), &stamp);
	if (fd < 0)
		fd = open_located(locate_file(binaries->search.sysroot, 0, "%s", file->path),
				  &stamp);
	if (fd >= 0 || fd == -EMFILE)
		return fd;
	renamed = open_located(locate_mapping(file), &stamp);
	return renamed < 0 ? fd : renamed;
}

int binaries__hold(struct binaries *binaries, const struct mapped_file *file, struct names *names)
{
	struct entry *entry = hashmap__obtain(&binaries->entries, file->number, sizeof(*entry));
	struct elf_file elf;
	int root, err;

	if (!entry || remember_root(binaries, file))
		return -ENOMEM;
	if (entry->binary)
		return 0;
	root = find_root(binaries, file->mount_ns);
	err = elf_file__open(&elf, open_mapped(binaries, file, root));
	if (err) {
		give_up(entry, err);
		return 0;
	}
	err = adopt(binaries, entry, &elf, file->path, root);
	if (err || !binary__build_id(entry->binary))
		return err;
	return names__set(names, NAME_BUILD_ID, file->number, binary__build_id(entry->binary));
}

static int close_unused_binaries(struct binaries *binaries)
{
	struct hashmap used = { 0 };
	size_t kept = 0;
	int err = 0;

	hashmap__for_each(&binaries->entries, slot) {
		const struct entry *entry = slot->value;

		if (!err)
			err = hashmap__set(&used, (uintptr_t)entry->first, binaries);
		if (!err)
			err = hashmap__set(&used, (uintptr_t)entry->binary, binaries);
	}
	vec__for_each(&binaries->named, binary) {
		if (!err)
			err = hashmap__set(&used, (uintptr_t)*binary, binaries);
	}
	vec__for_each(&binaries->open, binary) {
		if (err || hashmap__find(&used, (uintptr_t)*binary))
			binaries->open.items[kept++] = *binary;
		else
			binary__delete(*binary);
	}
	binaries->open.count = kept;
	hashmap__clear(&used, NULL);
	return err;
}

static bool is_root_in_use(const struct binaries *binaries, int fd)
{
	vec__for_each(&binaries->open, binary) {
		if (binary__process_root(*binary) == fd)
			return true;
	}
	return false;
}

/* A container that is still there is found again with its next file. */
static void close_unused_roots(struct binaries *binaries)
{
	size_t kept = 0;

	vec__for_each(&binaries->roots, root) {
		if (is_root_in_use(binaries, root->fd))
			binaries->roots.items[kept++] = *root;
		else
			close(root->fd);
	}
	binaries->roots.count = kept;
}

int binaries__release(struct binaries *binaries, const struct holdings *holdings)
{
	int err;

	hashmap__for_each(&holdings->dropped, slot)
		free(hashmap__remove(&binaries->entries, slot->key));
	err = close_unused_binaries(binaries);
	close_unused_roots(binaries);
	if (err)
		return err;
	return jits__release(&binaries->jits, holdings);
}

/* Returns -ENOEXEC if the text is no ELF file in hex. */
static int open_hex_image(struct elf_file *file, const char *hex)
{
	const size_t size = strlen(hex) / 2;
	char *image;

	if (!size || strspn(hex, "0123456789abcdef") != 2 * size)
		return -ENOEXEC;
	image = malloc(size);
	if (!image)
		return -ENOMEM;
	for (size_t i = 0; i < size; i++)
		image[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return elf_file__open_image(file, image, size);
}

static int name_own_vdso(const Elf64_Ehdr *header, struct names *names)
{
	/* The kernel maps the whole file, and that ends with its section headers. */
	const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	struct strbuf hex = {};
	const char *text;
	int err;

	for (size_t i = 0; i < size; i++)
		strbuf__printf(&hex, "%02x", ((const unsigned char *)header)[i]);
	text = strbuf__text(&hex);
	err = hex.err;
	if (!err)
		err = names__set(names, NAME_IMAGE, BINARY_VDSO, text);
	strbuf__free(&hex);
	if (err)
		return err;
	return names__set(names, NAME_BINARY, BINARY_VDSO, VDSO_PATH);
}

int binaries__hold_vdso(struct binaries *binaries, struct names *names)
{
	struct entry *entry = hashmap__obtain(&binaries->entries, BINARY_VDSO, sizeof(*entry));
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct elf_file file;
	int err;

	if (!entry)
		return -ENOMEM;
	if (!header)
		return 0;
	err = name_own_vdso(header, names);
	if (!err)
		err = open_hex_image(&file, names__find(names, NAME_IMAGE, BINARY_VDSO));
	if (!err)
		err = adopt(binaries, entry, &file, VDSO_PATH, -1);
	if (!err && binary__build_id(entry->binary))
		err = names__set(names, NAME_BUILD_ID, BINARY_VDSO,
				 binary__build_id(entry->binary));
	return err == -ENOEXEC ? 0 : err;
}

void binaries__use_names(struct binaries *binaries, const struct names *names)
{
	binaries->names = names;
	hashmap__for_each(&binaries->entries, slot)
		((struct entry *)slot->value)->tried_names = false;
}

void binaries__use_fetcher(struct binaries *binaries, struct fetcher *fetcher)
{
	binaries->search.fetcher = fetcher;
	vec__for_each(&binaries->open, binary)
		binary__use_fetcher(*binary, fetcher);
}

static bool parse_stamp(const char *text, struct stamp *stamp)
{
	char *end;

	stamp->size = strtoull(text, &end, 10);
	if (*end != ':')
		return false;
	stamp->mtime_ns = strtoull(end + 1, &end, 10);
	return !*end;
}

static int open_by_stamp(const struct binaries *binaries, const char *path, const char *text,
			 struct elf_file *file)
{
	struct stamp stamp;

	if (!text || !parse_stamp(text, &stamp))
		return -ESTALE;
	return elf_file__open(
		file, open_located(locate_file(binaries->search.sysroot, 0, "%s", path), &stamp));
}

static int open_by_build_id(const struct binaries *binaries, const char *path, const char *id,
			    struct elf_file *file)
{
	const int located = locate_file(binaries->search.sysroot, 0, "%s", path);
	int err = elf_file__open(file, open_located(located, NULL));
	struct found_file found;

	if (!err && strcmp(file->build_id.hex, id)) {
		elf_file__close(file);
		err = -ESTALE;
	}
	if (!err || !find_binary(&binaries->search, id, path, &found))
		return err;
	*file = found.file;
	return 0;
}

static int open_by_names(struct binaries *binaries, uint32_t number, struct entry *entry)
{
	const char *path = names__find(binaries->names, NAME_BINARY, number);
	const char *image = names__find(binaries->names, NAME_IMAGE, number);
	const char *id = names__find(binaries->names, NAME_BUILD_ID, number);
	const char *stamp = names__find(binaries->names, NAME_STAMP, number);
	struct elf_file file;
	int err = -ENOENT;

	if (image)
		err = open_hex_image(&file, image);
	else if (path && id && id[0])
		err = open_by_build_id(binaries, path, id, &file);
	else if (path)
		err = open_by_stamp(binaries, path, stamp, &file);
	if (err)
		return err;
	return adopt(binaries, entry, &file, path ?: VDSO_PATH, -1);
}

struct binary *binaries__get(struct binaries *binaries, uint32_t number)
{
	struct entry *entry = hashmap__obtain(&binaries->entries, number, sizeof(*entry));

	if (!entry)
		return NULL;
	if (entry->binary && !binary__is_intact(entry->binary)) {
		entry->binary = NULL;
		entry->why_not = "file was overwritten";
	}
	if (!entry->binary && binaries->names && !entry->tried_names) {
		const int err = open_by_names(binaries, number, entry);

		entry->tried_names = true;
		if (err && !entry->why_not)
			give_up(entry, err);
	}
	return entry->binary;
}

bool binaries__is_generated(struct binaries *binaries, uint32_t number)
{
	const struct entry *entry;

	if (number == BINARY_NONE)
		return true;
	entry = hashmap__find(&binaries->entries, number);
	if (!entry || (!entry->binary && !entry->why_not)) {
		binaries__get(binaries, number);
		entry = hashmap__find(&binaries->entries, number);
	}
	return entry && !entry->binary && entry->err == -ENOEXEC;
}

struct jits *binaries__jits(struct binaries *binaries)
{
	return &binaries->jits;
}

const char *binaries__why_not(const struct binaries *binaries, uint32_t number)
{
	const struct entry *entry = hashmap__find(&binaries->entries, number);

	return entry && entry->why_not ? entry->why_not : explain(-ENOENT);
}

unsigned int binaries__count_over_limit(const struct binaries *binaries)
{
	unsigned int count = 0;

	hashmap__for_each(&binaries->entries, slot) {
		const struct entry *entry = slot->value;

		count += !entry->binary && entry->err == -EMFILE;
	}
	return count;
}
