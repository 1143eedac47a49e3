#include "record/calls/call_plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/log.h"
#include "record/calls/escapes.h"
#include "record/calls/go_sites.h"
#include "record/calls/named_file.h"
#include "symbols/demangle.h"
#include "symbols/matching.h"
#include "symbols/runtime.h"

struct planner {
	struct call_plan *plan;
	const struct record_opts *opts;
	struct binaries *binaries;
	struct names *names;

	/* Of the file and the function at hand. */
	struct probed_file *file;
	uint8_t file_flags;
	uint64_t covered; /* the end of the last function that got probes */
	struct function_sites found;
};

static int refuse_fast_returns(const struct binary *binary)
{
	static const char *const reasons[] = {
		[RUNTIME_GO] = "is written in Go, which crashes when it moves a stack",
		[RUNTIME_THROWS] = "can throw, and an exception aborts the program in a frame",
		[RUNTIME_FIBERS] = "switches between stacks, and can crash on one",
	};
	const enum runtime runtime = binary__runtime(binary);

	if (runtime == RUNTIME_PLAIN)
		return 0;
	return log_error(
		-ENOTSUP,
		"--fast-returns: %s %s with a replaced return address. Leave the option out",
		binary__path(binary), reasons[runtime]);
}

/* NULL if it cannot be found or read. */
static struct binary *open_program(const struct planner *planner, const char *name)
{
	struct named_file file;
	struct binary *binary;
	int err;

	if (named_file__find_command(&file, name))
		return NULL;
	err = binaries__open(planner->binaries, file.fd, file.path, 0, &binary);
	close(file.fd);
	return err ? NULL : binary;
}

static int for_each_program(struct planner *planner, const id_list_t *ids,
			    int (*visit)(struct planner *planner, const char *name))
{
	vec__for_each(ids, id) {
		char path[32];
		int err;

		snprintf(path, sizeof(path), "/proc/%d/exe", *id);
		err = visit(planner, path);
		if (err)
			return err;
	}
	return 0;
}

/* An exception may pass through a library of plain C, on its way out of a callback. */
static int check_program(struct planner *planner, const char *name)
{
	struct binary *binary = open_program(planner, name);

	return binary ? refuse_fast_returns(binary) : 0;
}

static int check_fast_returns(struct planner *planner)
{
	const struct record_opts *opts = planner->opts;
	int err = opts->command ? check_program(planner, opts->command[0]) : 0;

	vec__for_each(&planner->plan->files, file) {
		if (!err)
			err = refuse_fast_returns(file->code.binary);
	}
	if (!err)
		err = for_each_program(planner, &opts->pids, check_program);
	if (err)
		return err;
	return for_each_program(planner, &opts->tids, check_program);
}

static int open_code(const struct planner *planner, const char *option, const char *name,
		     struct code_file *code)
{
	struct named_file file;
	int err = named_file__find(&file, name, planner->opts);

	if (err == -ESTALE)
		return log_error(-ENOEXEC, "%s: %s is no program or library", option, name);
	if (err == -ENXIO)
		return log_error(
			err,
			"%s: no process of the container has mapped %s. Give its path in there",
			option, name);
	if (err)
		return log_error(
			err,
			"%s: cannot open %s: %m. Give a path, a command on PATH, or a library such as libc",
			option, name);
	code->fd = file.fd;
	err = binaries__open(planner->binaries, file.fd, file.path, (uint32_t)file.pid,
			     &code->binary);
	if (err == -ENOEXEC || (!err && !is_native_code(binary__elf(code->binary))))
		err = log_error(-ENOEXEC, "%s: %s is no ELF file for %s", option, file.path,
				arch__native()->title);
	else if (err && err != -ENOMEM)
		err = log_error(err, "%s: cannot read %s: %m", option, file.path);
	if (!err)
		err = binary__symtab(code->binary, &code->symtab);
	if (err)
		close(file.fd);
	return err;
}

static int obtain_file(struct planner *planner, const char *option, const char *name)
{
	struct call_plan *plan = planner->plan;
	struct code_file code = { 0 };
	int err = vec__reserve(&plan->files, 1);

	if (!err)
		err = open_code(planner, option, name, &code);
	if (err)
		return err;
	vec__for_each(&plan->files, file) {
		if (file->code.binary == code.binary) {
			close(code.fd);
			planner->file = file;
			return 0;
		}
	}
	planner->file = &plan->files.items[plan->files.count];
	return vec__push(&plan->files, (struct probed_file){ code });
}

static int report_no_match(const struct code_file *code, const char *glob)
{
	const char *source = binary__symbol_source(code->binary);
	struct strbuf near = { 0 };
	int err = symtab__suggest(code->symtab, glob, &near);
	const char *path = binary__path(code->binary);

	if (!err && near.size)
		err = log_error(-ENOENT,
				"--calls: no function of %s matches '%s'. Did you mean %s?", path,
				glob, strbuf__text(&near));
	else if (!err)
		err = log_error(-ENOENT, "--calls: no function of %s matches '%s'. %s", path, glob,
				strcmp(source, "dynsym") && strcmp(source, "none") ?
					"One that was inlined everywhere cannot be traced" :
					"The file is stripped: install its debug symbols");
	strbuf__free(&near);
	return err;
}

static int add_pattern(struct planner *planner, const struct call_pattern *pattern)
{
	int ret = obtain_file(planner, "--calls", pattern->binary);

	if (ret)
		return ret;
	ret = symtab__match(planner->file->code.symtab, pattern->glob, &planner->file->functions);
	return ret ? MIN(ret, 0) : report_no_match(&planner->file->code, pattern->glob);
}

/* These have no return address, or keep it, or look at whose it is. */
static bool needs_own_return_address(const struct code_file *code, const struct symbol *function)
{
	static const char *const globs[] = { "*setjmp",	 "*context", "*vfork",	"*dlopen",
					     "*dlmopen", "*dlsym",   "*dlvsym", "*mcount*" };
	GElf_Ehdr header;

	for (size_t i = 0; i < ARRAY_SIZE(globs); i++) {
		if (!fnmatch(globs[i], function->name, 0))
			return true;
	}
	return !gelf_getehdr(binary__elf(code->binary), &header) ||
	       header.e_entry == function->start;
}

/*
 * A uretprobe would report a second end for a function that has left by a jump, and none at all
 * below 64 frames. So those that jump or recurse keep the probes on their returns.
 */
static bool returns_fast(const struct planner *planner, const struct symbol *function)
{
	bool returns = false;

	vec__for_each(&planner->found.sites, site) {
		if (site->flags & SITE_JUMP)
			return false;
		returns |= site->flags == SITE_RETURN;
	}
	return planner->opts->calls.fast_returns && returns && !planner->found.recurses &&
	       !(planner->found.sites.items->flags & SITE_RETURN) &&
	       !needs_own_return_address(&planner->file->code, function);
}

/* Its index among the plan's sites becomes the cookie of a probe among the places. */
static int add_place(const struct planner *planner, struct uprobe_places *places, uint64_t address)
{
	uint64_t offset = 0;

	binary__code_offset(planner->file->code.binary, address, 1, &offset);
	return uprobe_places__add(places, offset, planner->plan->sites.count);
}

static int add_site(const struct planner *planner, struct call_site site)
{
	struct call_plan *plan = planner->plan;
	int err;

	site.file = (uint16_t)(planner->file - plan->files.items);
	site.flags |= planner->file_flags;
	err = add_place(planner, &planner->file->instructions, site.address);
	if (err)
		return err;
	return vec__push(&plan->sites, site);
}

static int add_sites(struct planner *planner, const struct symbol *function)
{
	const bool fast = returns_fast(planner, function);
	int err = 0;

	for (size_t i = 0; !err && i < (fast ? 1 : planner->found.sites.count); i++) {
		struct call_site site = planner->found.sites.items[i];

		site.function = planner->plan->functions;
		if (fast)
			err = add_place(planner, &planner->file->fast_returns, site.address);
		if (!err)
			err = add_site(planner, site);
	}
	return err;
}

static int add_escapes(const struct planner *planner)
{
	site_list_t sites = { 0 };
	int err = escapes__find_sites(&planner->file->code, &sites);

	vec__for_each(&sites, site) {
		if (!err)
			err = add_site(planner, *site);
	}
	vec__free(&sites);
	return err;
}

static int add_function(struct planner *planner, const struct symbol *function)
{
	struct call_plan *plan = planner->plan;
	struct function_sites *found = &planner->found;
	char *name = demangle(function->name);
	int err = name ? code_file__find_sites(&planner->file->code, function, found) : -ENOMEM;

	if (!err && !found->why_not && function->start < planner->covered)
		found->why_not = "it lies within another traced function";
	if (!err && found->why_not) {
		log_warning("%s is not traced: %s", name, found->why_not);
	} else if (!err) {
		planner->covered = function->end;
		plan->stepped_entries += found->entry_is_stepped;
		err = names__set(planner->names, NAME_FUNCTION, ++plan->functions, name);
		if (!err)
			err = add_sites(planner, function);
	}
	free(name);
	return err;
}

static int add_functions(struct planner *planner, struct probed_file *file)
{
	uint64_t *starts = hashmap__sorted_keys(&file->functions);
	int err = starts ? 0 : -ENOMEM;

	planner->file = file;
	planner->file_flags = binary__runtime(file->code.binary) == RUNTIME_GO ? SITE_GO : 0;
	planner->covered = 0;
	for (size_t i = 0; !err && i < file->functions.count; i++)
		err = add_function(planner, hashmap__find(&file->functions, starts[i]));
	free(starts);
	return err || !file->instructions.offsets.count ? err : add_escapes(planner);
}

/* After the functions, whose numbers the spans go on from. */
static int add_static_probes(struct planner *planner)
{
	struct call_plan *plan = planner->plan;
	int err = 0;

	vec__for_each(&planner->opts->calls.usdt, pattern) {
		if (!err)
			err = obtain_file(planner, "--usdt", pattern->binary);
		if (!err)
			err = usdt_file__choose(&planner->file->usdt, planner->file->code.binary,
						pattern);
	}
	vec__for_each(&plan->files, file) {
		if (!err)
			err = usdt_file__plan(&file->usdt, file->code.binary, planner->names,
					      &plan->usdt_sites);
	}
	return err;
}

/* Returns -ENOTSUP, unreported, if the file at hand has none that weft knows. */
static int add_scheduler(struct planner *planner)
{
	struct probed_file *file = planner->file;
	const int err = file->scheduler.offsets.count ?
				0 :
				go_sites__find(&file->code, &file->scheduler);

	planner->plan->has_scheduler |= !err;
	return err;
}

/* A call belongs to its goroutine, so a traced file of Go's has its scheduler traced too. */
static int follow_traced_goroutines(struct planner *planner)
{
	vec__for_each(&planner->plan->files, file) {
		int err;

		if (!file->functions.count || !binary__is_go(file->code.binary))
			continue;
		planner->file = file;
		err = add_scheduler(planner);
		if (err == -ENOTSUP)
			log_warning(
				"the goroutines of %s cannot be followed, so each call is taken for its thread's",
				binary__path(file->code.binary));
		else if (err)
			return err;
	}
	return 0;
}

static int follow_named_program(struct planner *planner, const char *name)
{
	int err = obtain_file(planner, "--goroutines", name);

	if (err)
		return err;
	err = add_scheduler(planner);
	if (err == -ENOTSUP)
		return log_error(err, "--goroutines: %s has no scheduler of Go's that weft knows",
				 binary__path(planner->file->code.binary));
	return err;
}

/* A target need not be Go's: the command may be what puts a server under load. */
static int follow_if_go(struct planner *planner, const char *name)
{
	struct binary *binary = open_program(planner, name);

	return binary && binary__is_go(binary) ? follow_named_program(planner, name) : 0;
}

static int follow_wanted_goroutines(struct planner *planner)
{
	const struct record_opts *opts = planner->opts;
	int err;

	if (opts->calls.go_program)
		return follow_named_program(planner, opts->calls.go_program);
	err = opts->command ? follow_if_go(planner, opts->command[0]) : 0;
	if (!err)
		err = for_each_program(planner, &opts->pids, follow_if_go);
	if (!err && !planner->plan->has_scheduler)
		return log_error(
			-ENOEXEC,
			"--goroutines: no target is a Go program. Name the one that it will run, as in --goroutines=./server");
	return err;
}

int call_plan__make(struct call_plan *plan, const struct record_opts *opts,
		    struct binaries *binaries, struct names *names)
{
	struct planner planner = { plan, opts, binaries, names };
	int err = 0;

	vec__for_each(&opts->calls.patterns, pattern) {
		if (!err)
			err = add_pattern(&planner, pattern);
	}
	if (!err && opts->calls.fast_returns)
		err = check_fast_returns(&planner);
	vec__for_each(&plan->files, file) {
		if (!err)
			err = add_functions(&planner, file);
	}
	vec__free(&planner.found.sites);
	if (!err && opts->calls.patterns.count && !plan->functions)
		return log_error(-ENOTSUP,
				 "--calls: no function that matches can be traced safely");
	if (!err)
		err = follow_traced_goroutines(&planner);
	if (!err && opts->calls.goroutines)
		err = follow_wanted_goroutines(&planner);
	if (err)
		return err;
	return add_static_probes(&planner);
}

void call_plan__clear(struct call_plan *plan)
{
	vec__for_each(&plan->files, file) {
		close(file->code.fd);
		hashmap__clear(&file->functions, NULL);
		uprobe_places__clear(&file->instructions);
		uprobe_places__clear(&file->fast_returns);
		uprobe_places__clear(&file->scheduler);
		usdt_file__clear(&file->usdt);
	}
	vec__free(&plan->files);
	vec__free(&plan->sites);
	vec__free(&plan->usdt_sites);
}
