#include "record/call_plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "record/named_file.h"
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

/* An exception may pass through a library of plain C, on its way out of a callback. */
static int check_program(const struct planner *planner, const char *name)
{
	struct named_file file;
	struct binary *binary;
	int err;

	if (named_file__find_command(&file, name))
		return 0;
	err = binaries__open(planner->binaries, file.fd, file.path, 0, &binary);
	close(file.fd);
	return err ? 0 : refuse_fast_returns(binary);
}

static int check_running_programs(const struct planner *planner, const id_list_t *ids)
{
	int err = 0;

	vec__for_each(ids, id) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d/exe", *id);
		err = err ?: check_program(planner, path);
	}
	return err;
}

static int check_fast_returns(const struct planner *planner)
{
	const struct record_opts *opts = planner->opts;
	int err = opts->command ? check_program(planner, opts->command[0]) : 0;

	vec__for_each(&planner->plan->files, file)
		err = err ?: refuse_fast_returns(file->code.binary);
	err = err ?: check_running_programs(planner, &opts->pids);
	return err ?: check_running_programs(planner, &opts->tids);
}

static int open_code(const struct planner *planner, const char *name, struct code_file *code)
{
	struct named_file file;
	int err = named_file__find(&file, name, planner->opts);

	if (err == -ESTALE)
		return log_error(-ENOEXEC, "--calls: %s is no program or library", name);
	if (err)
		return log_error(
			err,
			"--calls: cannot open %s: %m. Give a path, a command on PATH, or a library such as libc",
			name);
	code->fd = file.fd;
	err = binaries__open(planner->binaries, file.fd, file.path, (uint32_t)file.pid,
			     &code->binary);
	if (err == -ENOEXEC || (!err && !x86__can_probe(binary__elf(code->binary))))
		err = log_error(-ENOEXEC, "--calls: %s is no ELF file for x86-64", file.path);
	else if (err && err != -ENOMEM)
		err = log_error(err, "--calls: cannot read %s: %m", file.path);
	err = err ?: binary__symtab(code->binary, &code->symtab);
	if (err)
		close(file.fd);
	return err;
}

static int obtain_file(struct planner *planner, const char *name)
{
	struct call_plan *plan = planner->plan;
	struct code_file code;
	const int err = vec__reserve(&plan->files, 1) ?: open_code(planner, name, &code);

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
	int ret = obtain_file(planner, pattern->binary);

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

static int add_sites(struct planner *planner, const struct symbol *function)
{
	const bool fast = returns_fast(planner, function);
	struct probed_file *file = planner->file;
	struct call_plan *plan = planner->plan;
	int err = 0;

	for (size_t i = 0; !err && i < (fast ? 1 : planner->found.sites.count); i++) {
		struct call_site site = planner->found.sites.items[i];
		uint64_t offset = 0;

		site.function = plan->functions;
		site.file = (uint16_t)(file - plan->files.items);
		site.flags |= planner->file_flags;
		binary__code_offset(file->code.binary, site.address, 1, &offset);
		err = uprobe_places__add(&file->instructions, offset, plan->sites.count);
		if (!err && fast)
			err = uprobe_places__add(&file->fast_returns, offset, plan->sites.count);
		err = err ?: vec__push(&plan->sites, site);
	}
	return err;
}

static int add_function(struct planner *planner, const struct symbol *function)
{
	struct call_plan *plan = planner->plan;
	struct function_sites *found = &planner->found;
	char *name = demangle(function->name);
	int err = name ? x86__find_sites(&planner->file->code, function, found) : -ENOMEM;

	if (!err && !found->why_not && function->start < planner->covered)
		found->why_not = "it lies within another traced function";
	if (!err && found->why_not) {
		log_warning("%s is not traced: %s", name, found->why_not);
	} else if (!err) {
		planner->covered = function->end;
		plan->stepped_entries += found->entry_is_stepped;
		err = names__set(planner->names, NAME_FUNCTION, ++plan->functions, name);
		err = err ?: add_sites(planner, function);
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
	return err;
}

int call_plan__make(struct call_plan *plan, const struct record_opts *opts,
		    struct binaries *binaries, struct names *names)
{
	struct planner planner = { plan, opts, binaries, names };
	int err = 0;

	vec__for_each(&opts->calls.patterns, pattern)
		err = err ?: add_pattern(&planner, pattern);
	if (!err && opts->calls.fast_returns)
		err = check_fast_returns(&planner);
	vec__for_each(&plan->files, file)
		err = err ?: add_functions(&planner, file);
	vec__free(&planner.found.sites);
	if (!err && !plan->functions)
		return log_error(-ENOTSUP,
				 "--calls: no function that matches can be traced safely");
	return err;
}

void call_plan__clear(struct call_plan *plan)
{
	vec__for_each(&plan->files, file) {
		close(file->code.fd);
		hashmap__clear(&file->functions, NULL);
		uprobe_places__clear(&file->instructions);
		uprobe_places__clear(&file->fast_returns);
	}
	vec__free(&plan->files);
	vec__free(&plan->sites);
}
