#include <errno.h>

#include "base/escape.h"
#include "base/units.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "seal/renamer.h"
#include "text/line_listing.h"

enum {
	OPT_FUNCTION = OPT_OWN,
	OPT_SOURCE_DIR,
	OPT_SOURCE_MAP,
	OPT_CONTEXT,
	OPT_MIN_PERCENT,
	OPT_KIND, /* plus an enum profile_kind */
};

struct lines_args {
	const char *function;
	int kind_option; /* or 0 */
	struct source_search search;
	struct listing_opts listing;
};

static int add_source_dir(struct source_search *search, const char *path)
{
	const int err = check_directory("--source-dir", path);

	if (err)
		return err;
	return vec__push(&search->dirs, path);
}

static int add_source_map(struct source_search *search, const char *text)
{
	const char *equals = strchr(text, '=');
	char *old_prefix;

	if (!equals)
		return log_error(-EINVAL, "--source-map: '%s' is not OLD=NEW, as in /build/app=.",
				 text);
	old_prefix = strndup(text, (size_t)(equals - text));
	if (old_prefix && !vec__push(&search->maps, (struct source_map){ old_prefix, equals + 1 }))
		return 0;
	free(old_prefix);
	return -ENOMEM;
}

static int parse_context(const char *text, uint32_t *context)
{
	uint64_t number;

	if (parse_number(text, UINT32_MAX, &number))
		return log_error(-EINVAL, "--context: '%s' is not a number of lines", text);
	*context = (uint32_t)number;
	return 0;
}

static int parse(void *ctx, int option, const char *value)
{
	struct lines_args *args = ctx;

	switch (option) {
	case OPT_FUNCTION:
		args->function = value;
		return 0;
	case OPT_SOURCE_DIR:
		return add_source_dir(&args->search, value);
	case OPT_SOURCE_MAP:
		return add_source_map(&args->search, value);
	case OPT_CONTEXT:
		return parse_context(value, &args->listing.context);
	case OPT_MIN_PERCENT:
		return parse_min_percent(value, &args->listing.min_percent);
	default:
		if (args->kind_option && args->kind_option != option)
			return log_error(-EINVAL,
					 "choose one kind of time. See 'weft lines --help'");
		args->kind_option = option;
		return 0;
	}
}

static int check(void *ctx, UNUSED const struct reading_args *common)
{
	const struct lines_args *args = ctx;

	if (args->function && *args->function)
		return 0;
	return log_error(-EINVAL, "name a function, as in: weft lines main");
}

/* The lines that a capture lacks are looked up for this answer alone, in the files at hand. */
struct late_lines {
	struct binaries *binaries;
	struct renamer *renamer;
};

static int rename_stack(void *renamer, struct ev_stack *stack)
{
	return renamer__rename(renamer, stack);
}

static int add_late_lines(struct late_lines *late, struct replay *replay)
{
	struct renamer_opts opts = { replay->capture->reader, .lines = true };
	int err = binaries__new(&(struct binaries_opts){ 0 }, &late->binaries);

	if (!err)
		err = replay__load_stacks(replay);
	if (err || !capture_reader__has_addresses(opts.reader))
		return err;
	opts.binaries = late->binaries;
	opts.table = replay->stacks;
	err = renamer__new(&opts, &late->renamer);
	if (!err && gains__any(renamer__gains(late->renamer)))
		replay__translate_stacks(replay,
					 (struct stack_translator){ rename_stack, late->renamer });
	return err;
}

static void explain_binary(struct strbuf *out, const struct late_lines *late,
			   const struct replay *replay, uint32_t number)
{
	const char *id = names__find(replay->names, NAME_BUILD_ID, number);

	escape__terminal(out, names__find(replay->names, NAME_BINARY, number) ?: "its binary");
	if (binaries__get(late->binaries, number))
		strbuf__puts(out, " has no DWARF for it. Build it with -g, or with its debug file");
	else
		strbuf__printf(out, " is not at hand (%s). With the recorded build",
			       binaries__why_not(late->binaries, number));
	if (id) {
		strbuf__puts(out, " (build id ");
		escape__terminal(out, id);
		strbuf__putc(out, ')');
	}
	strbuf__puts(out, " in DIR, run: weft seal --lines --debug-dir DIR ");
	escape__shell_path(out, replay->capture->path);
}

/* Code that belongs to no line is normal, so it is only explained if it is most of the time. */
static void explain_missing_lines(const struct late_lines *late, const struct replay *replay,
				  const struct hot_part *heaviest)
{
	struct strbuf out = { 0 };

	if (heaviest->source)
		return;
	if (heaviest->flags & FRAME_KERNEL)
		strbuf__puts(&out, "weft knows none in the kernel");
	else if (heaviest->binary == BINARY_NONE || heaviest->binary == BINARY_VDSO)
		strbuf__puts(&out, "its code is in no file that would have them");
	else if (!late->renamer && replay->info->imported)
		strbuf__puts(&out,
			     "a text has no addresses for its frames. Import perf.data itself");
	else if (!late->renamer)
		strbuf__puts(&out, "this capture lacks the addresses of its frames, which earlier "
				   "versions of weft did not keep. Record it again");
	else
		explain_binary(&out, late, replay, heaviest->binary);
	log_warning("the function has no lines: %s", strbuf__text(&out));
	strbuf__free(&out);
}

static int run(void *ctx, struct reading *reading)
{
	const struct lines_args *args = ctx;
	const enum profile_kind kind = args->kind_option ? args->kind_option - OPT_KIND :
							   PROFILE_ON_CPU;
	struct replay *replay = &reading->replay;
	struct late_lines late = { 0 };
	struct profile profile = { 0 };
	struct hot_lines hot = { 0 };
	const struct lines_answer answer = { replay, &profile, &hot, &args->search };
	int err = add_late_lines(&late, replay);

	if (!err)
		err = profile__collect(&profile, replay, kind);
	if (!err)
		err = hot_lines__collect(&hot, &profile, args->function);
	if (err == -ENOENT)
		profile__tell_of_missing_names(&profile, replay);
	if (!err) {
		explain_missing_lines(&late, replay, hot.parts.items);
		if (reading__wants_rows(reading))
			err = tabulate_hot_lines(&answer, reading->sink);
		else
			err = print_line_listing(stdout, &answer, &args->listing);
	}
	replay__translate_stacks(replay, (struct stack_translator){ 0 });
	hot_lines__clear(&hot);
	profile__clear(&profile);
	renamer__delete(late.renamer);
	binaries__delete(late.binaries);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_KIND + PROFILE_ON_CPU, "on-cpu", NULL,
	  "the time on a CPU, by samples (the default)" },
	{ OPT_KIND + PROFILE_OFF_CPU, "off-cpu", NULL, "the waits, and the waits for a CPU" },
	{ OPT_KIND + PROFILE_WALL, "wall", NULL, "both" },
	{ OPT_KIND + PROFILE_WAKERS, "wakers", NULL, "the waits that each line ended" },
	{ OPT_KIND + PROFILE_SYSCALLS, "syscalls", NULL, "the syscalls of 'record --stack-on'" },
	{ OPT_KIND + PROFILE_FAULTS, "faults", NULL, "its page faults" },
	{ OPT_SOURCE_DIR, "source-dir", "DIR",
	  "look for source files here first; may be repeated" },
	{ OPT_SOURCE_MAP, "source-map", "OLD=NEW",
	  "look under NEW for those that were under OLD; may be repeated" },
	{ OPT_CONTEXT, "context", "N", "show this many lines around each hot one (default 2)" },
	{ OPT_MIN_PERCENT, "min-percent", "N",
	  "a hot line has this much of the function's time (default 1)" },
	{ 0 },
};

int cmd_lines(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft lines FUNCTION [--on-cpu | --off-cpu | --wall] [OPTION...] [FILE]\n\n"
			"Shows the time at each line of a function, in itself and with what it calls, beside\n"
			"its source. The capture must have been recorded with -g or --light. Native code needs DWARF, and\n"
			"its binary at hand unless the capture was recorded or sealed with --lines.",
		.options = options,
		.examples = "  weft lines luaV_execute\n"
			    "  weft lines --off-cpu --source-dir ~/src/app Store.flush\n"
			    "  weft lines --sort self --limit 5 parse\n",
		.operand = OPT_FUNCTION,
		.parse = parse,
		.check = check,
		.orders_rows = true,
		.keeps_to_tasks = true,
		.run = run,
	};
	struct lines_args args = { .listing = { .min_percent = 1, .context = 2 } };
	const int status = reading_command__main(&command, &args, argc, argv);

	vec__for_each(&args.search.maps, map)
		free((char *)map->old_prefix);
	vec__free(&args.search.maps);
	vec__free(&args.search.dirs);
	return status;
}
