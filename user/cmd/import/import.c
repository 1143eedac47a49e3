#include "cmd/import/import.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch/syscalls.h"
#include "base/descriptor.h"
#include "base/log.h"
#include "base/util.h"
#include "capture/builder/kernel.h"
#include "capture/files/spool.h"
#include "cmd/cmd.h"
#include "cmd/helpers/helper.h"
#include "cmd/import/summary.h"
#include "cmd/options.h"
#include "import/perf_script/perf_script.h"
#include "seal/seal.h"

struct arguments {
	enum import_format format; /* IMPORT_FORMATS until it is known */
	const char *input;
	const char *output;
	const char *machine;
	struct import_files files;
	VEC(const char *) debug_dirs; /* the cache comes last, and then NULL */
	char cache[PATH_MAX];
};

static int parse_operands(struct arguments *args, int count, char **words)
{
	args->format = count ? import_format__named(words[0]) : IMPORT_FORMATS;
	if (count == 1 && (is_standard_stream(words[0]) || !access(words[0], F_OK)))
		args->format = IMPORT_FORMATS;
	else if (count && args->format == IMPORT_FORMATS)
		return log_error(-EINVAL, "'%s' is not a format%s. See 'weft import --help'",
				 words[0], count == 1 ? ", nor a file" : "");
	else if (count != 2)
		return log_error(
			-EINVAL,
			"import takes one input, or - for standard input. See 'weft import --help'");
	args->input = words[count - 1];
	return is_standard_stream(args->output) ? spool__check_output() : 0;
}

enum {
	OPT_ARCH = OPT_LONG,
	OPT_SYSROOT,
	OPT_DEBUG_DIR,
	OPT_KALLSYMS,
};

static const struct option_desc options[] = {
	{ 'o', "output", "FILE",
	  "write here (default weft.data); an earlier file becomes FILE.old;\n"
	  "- is the standard output" },
	{ OPT_ARCH, "arch", "MACHINE",
	  "what 'uname -m' says on the traced machine; it names the syscalls\n"
	  "of a trace that has only their numbers" },
	{ OPT_SYSROOT, "sysroot", "DIR",
	  "for perf-data: the traced machine's files are under this directory" },
	{ OPT_DEBUG_DIR, "debug-dir", "DIR",
	  "look here too for binaries and debug files; may be repeated" },
	{ OPT_KALLSYMS, "kallsyms", "FILE", "a copy of the traced machine's /proc/kallsyms" },
	{ 0 },
};

static int take_option(void *ctx, int id, char *value)
{
	struct arguments *args = ctx;

	switch (id) {
	case OPT_ARCH:
		args->machine = value;
		return syscall_abi__named(value) ?
			       0 :
			       log_error(-EINVAL,
					 "--arch: '%s' is no machine whose syscalls are known",
					 value);
	case OPT_SYSROOT:
		args->files.sysroot = value;
		return check_directory("--sysroot", value);
	case OPT_DEBUG_DIR:
		return check_directory("--debug-dir", value) ?: vec__push(&args->debug_dirs, value);
	case OPT_KALLSYMS:
		args->files.kallsyms = value;
		return access(value, R_OK) ?
			       log_error(-errno, "--kallsyms: cannot read %s: %m", value) :
			       0;
	default:
		args->output = value;
		return 0;
	}
}

/* perf record keeps a copy there of each file that it has sampled, and perf archive unpacks to it. */
static int add_perfs_cache(struct arguments *args)
{
	const char *home = getenv("HOME");

	if (home) {
		snprintf(args->cache, sizeof(args->cache), "%s/.debug", home);
		args->files.cache = args->cache;
	}
	return vec__push(&args->debug_dirs, args->files.cache) ?:
								 vec__push(&args->debug_dirs, NULL);
}

static const struct command_line command_line = {
	.usage =
		"weft import [FORMAT] INPUT [-o FILE]\n"
		"\n"
		"Makes a capture of another tool's trace, and tells which questions that can answer. Without\n"
		"FORMAT, the input's signature tells it. A text may be -, for standard input, and may be\n"
		"compressed with gzip.\n"
		"\n"
		"Formats:\n"
		"  ctf          the directory of an LTTng session with a kernel trace\n"
		"  trace-dat    a file of trace-cmd's\n"
		"  ftrace       the text of tracefs's trace, of trace-cmd report, or of Android's systrace\n"
		"  perf-data    a file or a stream of perf record's: samples, stacks and tracepoints\n"
		"  perf-script  the same as text; or the branches of an Intel PT or BTS trace, as printed by\n"
		"               " PERF_SCRIPT_COMMAND,
	.lists = { options },
	.examples =
		"  weft import trace.dat && weft report\n"
		"  perf record --call-graph dwarf -- make && weft import perf.data && weft stacks\n"
		"  perf record -e intel_pt//u -- ls\n"
		"  " PERF_SCRIPT_COMMAND " |\n"
		"      weft import perf-script -\n"
		"  weft calls --tree\n",
	.help_column = 21,
	.take = take_option,
};

static int check_distinct(const struct arguments *args, const char *path)
{
	char old_path[PATH_MAX + sizeof(".old")];

	if (is_input(args->input, path))
		return log_error(-EEXIST, "%s is the input. Give -o another file.", path);
	snprintf(old_path, sizeof(old_path), "%s.old", path);
	if (!access(path, F_OK) && is_input(args->input, old_path))
		return log_error(
			-EEXIST,
			"%s is the input, and the earlier %s would take its place. Give -o another file.",
			old_path, path);
	return 0;
}

struct conversion {
	struct arguments args;
	struct import_job job;
	import_reader_t *read;
	struct import_outcome outcome;
};

/* perf tells of forks and names whatever it records. */
static bool has_any_kind(const struct trace_totals *totals)
{
	for (enum trace_kind kind = 0; kind < TRACE_KINDS; kind++) {
		if (kind != TRACE_FORKS && totals->of_kind[kind])
			return true;
	}
	return totals->wakes;
}

static int read_input(struct conversion *conversion, const char *name)
{
	struct import_job *job = &conversion->job;
	const struct trace_totals *totals = trace__totals(job->trace);
	const bool is_perfs = import_format__is_perfs(conversion->args.format);
	int err;

	if (conversion->args.machine)
		trace__suggest_arch(job->trace, conversion->args.machine);
	err = conversion->read(job);
	log_status_end();
	if (err || (totals->branches && !totals->events))
		return err;
	if (!totals->events || (is_perfs && !has_any_kind(totals)))
		return log_error(
			-ENODATA, "%s holds no event that weft has a use for. %s", name,
			is_perfs ? "Sample cycles or cpu-clock, or record sched:sched_switch" :
				   "Enable sched_switch and sched_waking, at least");
	trace__info(job->trace)->imported = import_format__name(conversion->args.format);
	return 0;
}

static int write_raw(struct conversion *conversion, const struct new_file *file)
{
	struct import_job *job = &conversion->job;
	const char *name = job->lines ? lines__name(job->lines) : job->path;
	int err = trace__new(file, name, &job->trace);

	if (err)
		return err;
	err = read_input(conversion, name) ?: trace__finish(job->trace);
	conversion->outcome = (struct import_outcome){ conversion->args.format,
						       *trace__totals(job->trace), job->totals };
	trace__delete(job->trace);
	return err;
}

/* As after a recording, the raw capture is whole and of use even if sealing it fails. */
static int write_capture(struct conversion *conversion, const char *path)
{
	struct new_file file = { 0 };
	const struct seal_opts seal = { .path = path,
					.sysroot = conversion->args.files.sysroot,
					.debug_dirs = conversion->args.debug_dirs.items,
					.written = &file };
	int err = check_distinct(&conversion->args, path);

	/* A limit on file size is then an error like any other, which leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	if (!err)
		err = new_file__create(&file, path);
	if (!err)
		err = write_raw(conversion, &file);
	if (!err)
		err = new_file__publish(&file, EARLIER_KEEP);
	if (!err)
		err = seal_capture(&seal, &conversion->outcome.capture);
	new_file__close(&file);
	return err;
}

static int convert(struct conversion *conversion)
{
	const char *output = conversion->args.output;
	const bool streams = is_standard_stream(output);
	struct spool spool = { 0 };
	int err = streams ? spool__begin(&spool) : 0;

	if (!err)
		err = write_capture(conversion, streams ? spool.path : output);
	if (!err && streams)
		err = spool__send(&spool, spool.path);
	spool__close(&spool);
	if (!err)
		import_outcome__tell(&conversion->outcome,
				     streams ? "the standard output" : output);
	return err;
}

static import_reader_t *reader_of(import_reader_t *const readers[static IMPORT_FORMATS],
				  enum import_format format)
{
	return import_format__reader(format) ?: readers[format];
}

/* A helper that is known to be needed runs before anything is read, as that may be a pipe. */
static int run(struct conversion *conversion, import_reader_t *const readers[static IMPORT_FORMATS],
	       char **argv)
{
	struct arguments *args = &conversion->args;
	int err;

	if (args->format != IMPORT_FORMATS && !reader_of(readers, args->format))
		return helper__require(argv);
	err = add_perfs_cache(args);
	conversion->job = (struct import_job){ .path = args->input, .files = args->files };
	err = err ?: import_job__open(&conversion->job, &args->format);
	if (!err) {
		conversion->read = reader_of(readers, args->format);
		err = conversion->read ? convert(conversion) : helper__require(argv);
	}
	lines__close(conversion->job.lines);
	return err;
}

int import_with(import_reader_t *const readers[static IMPORT_FORMATS], int argc, char **argv)
{
	struct conversion conversion = { .args.output = DEFAULT_CAPTURE };
	struct arguments *args = &conversion.args;
	const int err = command_line__parse(&command_line, args, argc, argv);
	int status;

	if (err)
		status = command_line__status(err);
	else if (parse_operands(args, argc - optind, argv + optind))
		status = EXIT_USAGE;
	else
		status = cmd__status(run(&conversion, readers, argv));
	vec__free(&args->debug_dirs);
	return status;
}

int cmd_import(int argc, char **argv)
{
	static import_reader_t *const none[IMPORT_FORMATS];

	return import_with(none, argc, argv);
}
