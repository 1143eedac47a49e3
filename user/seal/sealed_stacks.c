#include "seal/sealed_stacks.h"

#include <errno.h>

#include "base/escape.h"
#include "base/log.h"
#include "base/units.h"
#include "query/missing_names.h"

static int find_binaries(struct sealed_stacks *stacks, const struct seal_opts *opts)
{
	const struct binaries_opts search = { opts->sysroot, opts->debug_dirs };
	const int err = opts->binaries ? 0 : binaries__new(&search, &stacks->own_binaries);

	stacks->binaries = opts->binaries ?: stacks->own_binaries;
	if (!err && opts->fetcher)
		binaries__use_fetcher(stacks->binaries, opts->fetcher);
	return err;
}

static int begin_again(struct sealed_stacks *stacks, struct capture_reader *reader,
		       const struct seal_opts *opts)
{
	const struct names *names = capture_reader__names(reader);
	struct renamer_opts renamer = { reader, stacks->binaries, opts->lines,
					.addresses = &stacks->addresses,
					.sources = &stacks->sources };
	int err = stack_table__new(&stacks->table);

	hashmap__for_each(&names->by_kind[NAME_SYMBOLS], entry) {
		if (!err)
			err = names__set(&stacks->sources, NAME_SYMBOLS, entry->key, entry->value);
	}
	if (err)
		return err;
	renamer.table = stacks->table;
	return renamer__new(&renamer, &stacks->renamer);
}

int sealed_stacks__begin(struct sealed_stacks *stacks, struct capture_reader *reader,
			 const struct seal_opts *opts)
{
	const struct capture_totals *totals = capture_reader__totals(reader);
	int err = find_binaries(stacks, opts);

	if (err)
		return err;
	if (totals->sealed && !totals->truncated)
		return begin_again(stacks, reader, opts);
	binaries__use_names(stacks->binaries, capture_reader__names(reader));
	/* A sealed file that was cut short may have its tables already. */
	err = capture_reader__load_stacks(reader, &stacks->table);
	if (err)
		return err;
	return capture_reader__load_addresses(reader, &stacks->addresses);
}

void sealed_stacks__clear(struct sealed_stacks *stacks)
{
	renamer__delete(stacks->renamer);
	binaries__delete(stacks->own_binaries);
	names__clear(&stacks->sources);
	address_table__clear(&stacks->addresses);
	stack_table__delete(stacks->table);
}

struct file_lines {
	uint64_t frames;
	bool any;
};

static void count_lines(const struct stack_table *table, struct hashmap *files)
{
	const struct frame *frame;

	for (uint32_t i = 1; (frame = stack_table__frame(table, i)); i++) {
		struct file_lines *file = NULL;

		if (frame__has_address(frame) && frame->binary != BINARY_VDSO)
			file = hashmap__obtain(files, frame->binary, sizeof(*file));
		if (file) {
			file->frames++;
			file->any |= frame->line != 0;
		}
	}
}

/* Of the files that have given no line at all, names the one with the most frames. */
static void tell_of_missing_lines(struct binaries *binaries, const struct stack_table *table,
				  const struct names *names)
{
	struct hashmap files = { 0 };
	struct strbuf text = { 0 };
	uint64_t count = 0, most = 0;
	uint32_t worst = BINARY_NONE;

	count_lines(table, &files);
	hashmap__for_each(&files, entry) {
		const struct file_lines *file = entry->value;

		count += !file->any;
		if (!file->any && file->frames > most) {
			most = file->frames;
			worst = (uint32_t)entry->key;
		}
	}
	hashmap__clear(&files, free);
	if (!count)
		return;
	escape__terminal(&text, names__find(names, NAME_BINARY, worst) ?: "a file");
	strbuf__printf(&text, " (%s)",
		       binaries__get(binaries, worst) ? "no DWARF" :
							binaries__why_not(binaries, worst));
	if (count > 1)
		strbuf__printf(&text, " and %s", format_counted(count - 1, "other file").text);
	log_info("no lines for %s. --debug-dir finds recorded builds and debug files elsewhere",
		 strbuf__text(&text));
	strbuf__free(&text);
}

static void tell_of_gains(const struct gains *gains)
{
	if (gains->names)
		log_info("added the names of %s place%s in the code",
			 format_count(gains->names).text, plural(gains->names));
	if (gains->lines)
		log_info("added the lines of %s place%s in the code",
			 format_count(gains->lines).text, plural(gains->lines));
}

static bool has_file_frames(const struct stack_table *table)
{
	const struct frame *frame;

	for (uint32_t i = 1; (frame = stack_table__frame(table, i)); i++) {
		if (frame__has_address(frame))
			return true;
	}
	return false;
}

void sealed_stacks__sum_up(const struct sealed_stacks *stacks, const struct capture_reader *reader,
			   const struct seal_opts *opts)
{
	const struct gains *gains = stacks->renamer ? renamer__gains(stacks->renamer) : NULL;
	const struct missing_names missing = {
		.table = gains && !gains__any(gains) ? renamer__stored(stacks->renamer) :
						       stacks->table,
		.names = capture_reader__names(reader),
		.sources = &stacks->sources,
		.path = opts->is_temporary ? "FILE" : opts->path,
		.has_addresses = true,
	};

	if (gains && !capture_reader__has_addresses(reader)) {
		if (has_file_frames(missing.table) && capture_reader__info(reader)->imported)
			log_warning(
				"%s is of a text, whose frames have no addresses. For names or lines, import perf.data itself",
				opts->path);
		else if (has_file_frames(missing.table))
			log_warning(
				"%s lacks the addresses of its frames, which earlier versions of weft did not keep. To add names or lines, record it again",
				opts->path);
		return;
	}
	if (gains)
		tell_of_gains(gains);
	if (gains && opts->lines)
		tell_of_missing_lines(stacks->binaries, missing.table, missing.names);
	missing_names__tell(&missing);
}
