#include "import/perf_data/kernel_names.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"

/* In the place of a binary, for what is no program. */
#define CODE_OF_KERNEL UINT32_MAX
#define CODE_OF_MODULE (UINT32_MAX - 1)

#define NOTES_MAX 4096

static int add_code(struct kernel_names *names, uint64_t start, uint64_t size, uint32_t what)
{
	const struct mapping code = { start, start + MIN(size, UINT64_MAX - start),
				      .binary = what };

	return code.end > code.start ? MIN(mappings__map(&names->code, &code), 0) : 0;
}

int kernel_names__map(struct kernel_names *names, const struct perf_mapping *mapping)
{
	struct slice anchor = mapping->path;

	if (!slice__take(&anchor, KERNEL_PATH))
		return add_code(names, mapping->start, mapping->size, CODE_OF_MODULE);
	snprintf(names->anchor, sizeof(names->anchor), "%.*s", (int)slice__size(anchor),
		 anchor.start);
	names->anchor_address = mapping->offset;
	names->build_id = mapping->build_id;
	return add_code(names, mapping->start, mapping->size, CODE_OF_KERNEL);
}

int kernel_names__add_symbol(struct kernel_names *names, struct perf_record record)
{
	struct bytes *body = &record.body;
	const uint64_t start = bytes__u64(body);
	const uint32_t size = bytes__u32(body);
	const char *name;

	bytes__u16(body);
	if (bytes__u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER || body->is_short)
		return 0;
	name = trace__keep(names->job->trace, bytes__text(*body));
	if (!name || vec__push(&names->programs, name))
		return -ENOMEM;
	return add_code(names, start, size, (uint32_t)names->programs.count);
}

static struct build_id own_kernels_build_id(void)
{
	FILE *file = fopen("/sys/kernel/notes", "re");
	char all[NOTES_MAX];
	struct bytes notes = { { all, all + (file ? fread(all, 1, sizeof(all), file) : 0) } };

	if (file)
		fclose(file);
	while (!slice__is_empty(notes.left)) {
		const uint64_t name_size = bytes__u32(&notes), size = bytes__u32(&notes);
		const uint32_t type = bytes__u32(&notes);
		const struct slice name = bytes__text(bytes__take(&notes, roundup(name_size, 4)));
		const struct slice id = bytes__take(&notes, roundup(size, 4)).left;

		if (!notes.is_short && type == NT_GNU_BUILD_ID && slice__equals(name, ELF_NOTE_GNU))
			return build_id__from_bytes(id.start, (ssize_t)size);
	}
	return (struct build_id){ 0 };
}

/* NAME SIZE USERS NAMES STATE ADDRESS. perf has made its records of these same lines. */
static int list_own_modules(struct kernel_names *names)
{
	FILE *file = fopen("/proc/modules", "re");
	size_t capacity = 0;
	char *line = NULL;
	int err = 0;

	while (!err && file && getline(&line, &capacity, file) > 0) {
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");

		if (size && address && strtoul(size, NULL, 10))
			err = hashmap__set_number(&names->modules, strtoull(address, NULL, 16),
						  (uint32_t)strtoul(size, NULL, 10));
	}
	free(line);
	if (file)
		fclose(file);
	return err;
}

/* Keeps the symbols if they tell how far the recorded kernel was from theirs. */
static int try_symbols(struct kernel_names *names, const char *path)
{
	const int err = kallsyms__load(path, &names->kallsyms);
	const uint64_t anchor = err ? 0 : kallsyms__start(names->kallsyms, names->anchor);

	names->shift = anchor - names->anchor_address;
	if (!anchor || !names->anchor_address) {
		kallsyms__delete(names->kallsyms);
		names->kallsyms = NULL;
	}
	return err;
}

static int find_symbols(struct kernel_names *names)
{
	const struct import_files *files = &names->job->files;
	const struct build_id *id =
		*names->build_id.hex ? &names->build_id :
				       mapped_files__build_id(names->files, slice__of(KERNEL_PATH));
	char cached[PATH_MAX];
	int err = 0;

	if (!id)
		return -ENOMEM;
	if (files->kallsyms) {
		err = try_symbols(names, files->kallsyms);
		names->has_all_modules = !names->shift;
		return err;
	}
	if (*id->hex ? !strcmp(id->hex, own_kernels_build_id().hex) :
		       is_from_this_kernel(names->job->trace))
		err = access("/proc/kallsyms", R_OK) ? 0 : try_symbols(names, "/proc/kallsyms");
	if (err || names->kallsyms)
		return err ?: list_own_modules(names);
	snprintf(cached, sizeof(cached), "%s/" KERNEL_PATH "/%s/kallsyms", files->cache ?: "",
		 id->hex);
	return files->cache && *id->hex && !access(cached, R_OK) ? try_symbols(names, cached) : 0;
}

static int look_once(struct kernel_names *names)
{
	const int err = names->has_looked ? 0 : find_symbols(names);

	if (!err && !names->has_looked && !names->kallsyms)
		log_info(
			"the kernel's frames get no names. %s",
			names->anchor_address ?
				"Give --kallsyms a copy of /proc/kallsyms that root has made on the recorded machine" :
				"perf could not learn where the kernel was: record as root, with kernel.kptr_restrict below 2");
	names->has_looked = true;
	return err;
}

static const char *function_at(const struct kernel_names *names, uint64_t address)
{
	const struct mapping *code = mappings__find(&names->code, address);

	if (code && code->binary < CODE_OF_MODULE)
		return names->programs.items[code->binary - 1];
	if (!code || !names->kallsyms)
		return NULL;
	if (code->binary == CODE_OF_KERNEL)
		return kallsyms__find(names->kallsyms, address + names->shift);
	if (names->has_all_modules ||
	    hashmap__find_number(&names->modules, code->start) == code->end - code->start)
		return kallsyms__find(names->kallsyms, address);
	return NULL;
}

int kernel_names__name(struct kernel_names *names, uint64_t frame)
{
	const char *name;
	int err;

	if (hashmap__find(&names->seen, frame))
		return 0;
	err = look_once(names) ?: hashmap__set(&names->seen, frame, names);
	name = err ? NULL : function_at(names, frame - 1);
	return name ? names__set(trace__names(names->job->trace), NAME_KERNEL, frame, name) : err;
}

void kernel_names__clear(struct kernel_names *names)
{
	mappings__clear(&names->code);
	vec__free(&names->programs);
	kallsyms__delete(names->kallsyms);
	hashmap__clear(&names->modules, NULL);
	hashmap__clear(&names->seen, NULL);
}
