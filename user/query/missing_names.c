#include "query/missing_names.h"

#include <errno.h>

#include "base/escape.h"
#include "base/log.h"
#include "base/units.h"

/* A file is worth a word if its unnamed frames weigh this part of the whole. */
#define SHARE_MIN 100

enum remedy {
	REMEDY_NONE, /* it has all its symbols, and none covers the code */
	REMEDY_DEBUG_FILE,
	REMEDY_BINARY,
};

/* The words are those of binary__symbol_source() and binaries__why_not(), as captures have them. */
static enum remedy remedy_for(const struct missing_names *missing, uint32_t binary)
{
	const char *source = names__find(missing->sources, NAME_SYMBOLS, binary);

	if (!source || binary == BINARY_VDSO || !names__find(missing->names, NAME_BINARY, binary))
		return REMEDY_NONE;
	if (!strcmp(source, "none") || !strcmp(source, "dynsym") ||
	    !strcmp(source, "MiniDebugInfo") || !strcmp(source, "pclntab"))
		return REMEDY_DEBUG_FILE;
	return !strcmp(source, "symtab") || strchr(source, '/') ? REMEDY_NONE : REMEDY_BINARY;
}

/* By the number of each path, what ends in it. The caller frees it. */
static double *weigh_paths(const struct missing_names *missing, uint32_t paths)
{
	double *weights = calloc((size_t)paths + 1, sizeof(*weights));
	const struct stack *stack;

	if (weights && missing->weights) {
		hashmap__for_each(missing->weights, entry)
			weights[entry->key] = (double)*(const uint64_t *)entry->value;
	} else if (weights) {
		for (uint32_t i = 1; (stack = stack_table__stack(missing->table, i)); i++)
			weights[stack->path]++;
	}
	return weights;
}

/* Adds up by binary the weight of its unnamed frames, so one counts for more if it has many. */
static int weigh_binaries(const struct missing_names *missing, struct hashmap *sums, double *whole)
{
	uint32_t paths = 0;
	double *weights;
	int err = 0;

	while (stack_table__path(missing->table, paths + 1))
		paths++;
	weights = weigh_paths(missing, paths);
	if (!weights)
		return -ENOMEM;
	/* A path comes after its caller. */
	for (uint32_t i = paths; !err && i; i--) {
		const struct call_path *path = stack_table__path(missing->table, i);
		const struct frame *frame = stack_table__frame(missing->table, path->frame);
		double *sum;

		weights[path->caller] += weights[i];
		if ((frame->flags & (FRAME_UNNAMED | FRAME_FOLDED)) != FRAME_UNNAMED ||
		    !weights[i] || remedy_for(missing, frame->binary) == REMEDY_NONE)
			continue;
		sum = hashmap__obtain(sums, frame->binary, sizeof(*sum));
		if (sum)
			*sum += weights[i];
		else
			err = -ENOMEM;
	}
	*whole = weights[0];
	free(weights);
	return err;
}

static void add_debug_file(struct strbuf *out, const struct missing_names *missing, uint32_t binary)
{
	const char *id = names__find(missing->names, NAME_BUILD_ID, binary);

	if (!id || strlen(id) <= 2 || id[strspn(id, "0123456789abcdef")])
		strbuf__puts(out, "they need the debug file that its .gnu_debuglink names");
	else
		strbuf__printf(out, "they need its debug file .build-id/%.2s/%s.debug", id, id + 2);
}

static void tell(const struct missing_names *missing, uint32_t binary, size_t others)
{
	const bool lacks_binary = remedy_for(missing, binary) == REMEDY_BINARY;
	struct strbuf out = { 0 };

	escape__terminal(&out, names__find(missing->names, NAME_BINARY, binary));
	strbuf__puts(&out, " has frames without names");
	if (others)
		strbuf__printf(&out, " (as %s %s)", others == 1 ? "has" : "have",
			       format_counted(others, "other file").text);
	strbuf__puts(&out, ": ");
	if (lacks_binary)
		escape__terminal(&out, names__find(missing->sources, NAME_SYMBOLS, binary));
	else
		add_debug_file(&out, missing, binary);
	if (missing->has_addresses) {
		strbuf__printf(&out, ". With %s in DIR, run: weft seal --debug-dir DIR ",
			       lacks_binary ? "the recorded build" : "that");
		escape__shell_path(&out, missing->path);
	} else {
		strbuf__puts(&out, ". Install that and record again, since this capture is from a "
				   "weft that kept no addresses");
	}
	if (!out.err)
		log_info("%s", strbuf__text(&out));
	strbuf__free(&out);
}

void missing_names__tell(const struct missing_names *missing)
{
	struct hashmap sums = { 0 };
	double whole = 0, most = 0;
	uint64_t worst = BINARY_NONE;
	size_t count = 0;

	if (weigh_binaries(missing, &sums, &whole))
		hashmap__clear(&sums, free);
	hashmap__for_each(&sums, entry) {
		const double sum = *(const double *)entry->value;

		if (sum * SHARE_MIN < whole)
			continue;
		count++;
		if (sum > most || (sum == most && entry->key < worst)) {
			most = sum;
			worst = entry->key;
		}
	}
	if (count)
		tell(missing, (uint32_t)worst, count - 1);
	hashmap__clear(&sums, free);
}
