#include "record/target/by_name.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/containers.h"
#include "base/log.h"
#include "base/strbuf.h"
#include "base/util.h"
#include "record/target/container_names.h"
#include "record/target/proc.h"

#define LISTED_MAX 8

/* A name outranks the start of an id, and a unit of the system's outranks a user's or a guest's. */
enum fit {
	FITS_NOT,
	FITS_LOOSELY,
	FITS_EXACTLY,
};

/* Keeps those that fit best. */
struct search {
	const struct hierarchy *hierarchy;
	const char *wanted;
	enum fit fit;
	unsigned int count;
	char *path; /* of the last */
	struct strbuf list;
};

static void offer(struct search *search, enum fit fit, const char *path, const char *shown)
{
	if (fit > search->fit) {
		search->fit = fit;
		search->count = 0;
		search->list.size = 0;
	}
	if (!fit || fit < search->fit || (search->count && !strcmp(path, search->path)))
		return;
	snprintf(search->path, PATH_MAX, "%s", path);
	if (search->count++ < LISTED_MAX)
		strbuf__printf(&search->list, "%s%s", search->list.size ? ", " : "", shown);
}

static int run(struct search *search, const char *kind, cgroup_visitor *visit)
{
	int err = hierarchy__walk(search->hierarchy, "/", visit, search);

	if (!err && search->count > 1)
		err = log_error(-ENOTUNIQ, "'%s' fits %u %ss: %s%s", search->wanted, search->count,
				kind, strbuf__text(&search->list),
				search->count > LISTED_MAX ? ", ..." : "");
	strbuf__free(&search->list);
	return err ?: search->count ? 0 : -ENOENT;
}

/* A pod's cgroup is the parent of its containers'. Where it has none, each stands for itself. */
static bool offer_pod(struct search *search, const char *container, const char *name)
{
	char path[PATH_MAX], shown[CONTAINER_NAME_SIZE];

	snprintf(path, sizeof(path), "%.*s", (int)(basename(container) - container - 1), container);
	if (!strstr(basename(path), "pod"))
		return false;
	snprintf(shown, sizeof(shown), "%.*s", (int)(basename(name) - name - 1), name);
	offer(search, FITS_EXACTLY, path, shown);
	return true;
}

static int try_container(void *ctx, const char *path, uint64_t id UNUSED)
{
	char name[CONTAINER_NAME_SIZE], shown[CONTAINER_NAME_SIZE + PATH_MAX];
	const char *hex = container_id_in(basename(path));
	struct search *search = ctx;
	enum container_match match;

	if (!container__name(search->hierarchy->root, path, name))
		return 0;
	match = container_name_match(name, search->wanted);
	if (match == MATCHES_POD && offer_pod(search, path, name))
		return 0;
	snprintf(shown, sizeof(shown), "%s (%.*s)", name,
		 hex ? CONTAINER_SHORT_ID_LENGTH : NAME_MAX, hex ?: path);
	if (match)
		offer(search, FITS_EXACTLY, path, shown);
	else if (container_id_begins_with(basename(path), search->wanted))
		offer(search, FITS_LOOSELY, path, shown);
	return 0;
}

int hierarchy__find_container(const struct hierarchy *hierarchy, const char *name,
			      char path[static PATH_MAX])
{
	return run(&(struct search){ hierarchy, name, .path = path }, "container", try_container);
}

static bool has_only_slices_above(const char *path)
{
	for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
		if (end - path < (ptrdiff_t)strlen(".slice") ||
		    strncmp(end - strlen(".slice"), ".slice", strlen(".slice")) != 0)
			return false;
	}
	return true;
}

/* systemd puts an underscore before a name that could be a controller's file. */
static int try_unit(void *ctx, const char *path, uint64_t id UNUSED)
{
	struct search *search = ctx;
	const char *unit = basename(path) + (*basename(path) == '_');
	const size_t length = strlen(search->wanted);

	if (strchr(unit, '.') && !strncmp(unit, search->wanted, length) &&
	    (!unit[length] || !strcmp(unit + length, ".service")))
		offer(search, has_only_slices_above(path) ? FITS_EXACTLY : FITS_LOOSELY, path,
		      path);
	return 0;
}

int hierarchy__find_unit(const struct hierarchy *hierarchy, const char *name,
			 char path[static PATH_MAX])
{
	return run(&(struct search){ hierarchy, name, .path = path }, "unit", try_unit);
}

static const char *kind_of(const struct named_target *named)
{
	return named->is_unit ? "unit" : "container";
}

static int add_running(void *ctx, const char *path, uint64_t id UNUSED)
{
	struct search *search = ctx;
	char name[CONTAINER_NAME_SIZE];

	if (container__name(search->hierarchy->root, path, name))
		offer(search, FITS_LOOSELY, path, name);
	return 0;
}

static int refuse_name(const struct named_target *named, const struct hierarchy *hierarchy)
{
	char path[PATH_MAX];
	struct search running = { hierarchy, .path = path };
	int err;

	hierarchy__walk(hierarchy, "/", add_running, &running);
	if (running.count)
		err = log_error(-ENOENT, "there is no running %s '%s'. The containers are: %s%s",
				kind_of(named), named->name, strbuf__text(&running.list),
				running.count > LISTED_MAX ? ", ..." : "");
	else
		err = log_error(
			-ENOENT,
			"there is no running %s '%s'.%s If weft is in a container itself, it needs the host's pid namespace to see others",
			kind_of(named), named->name, named->is_unit ? "" : " Try its id.");
	strbuf__free(&running.list);
	return err;
}

static int locate(const struct named_target *named, struct hierarchy *hierarchy,
		  char path[static PATH_MAX])
{
	bool is_mounted = false;
	int err = -ENOENT;

	for (int v1 = 0; v1 < 2 && err == -ENOENT; v1++) {
		struct hierarchy found;

		if (!hierarchy__find(&found, v1))
			continue;
		*hierarchy = found;
		is_mounted = true;
		err = (named->is_unit ? hierarchy__find_unit :
					hierarchy__find_container)(hierarchy, named->name, path);
	}
	if (err != -ENOENT)
		return err;
	if (!is_mounted)
		return log_error(
			err,
			"cannot find the %s '%s': no cgroups are mounted. Give its processes with -p",
			kind_of(named), named->name);
	return refuse_name(named, hierarchy);
}

/* Of several pid namespaces in a pod, each may have it. */
static int choose_by_inner_pid(struct record_opts *opts, const id_list_t *members)
{
	vec__for_each(&opts->named.inner_pids, wanted) {
		const size_t before = opts->pids.count;

		vec__for_each(members, pid) {
			if (proc__status_id(*pid, "NSpid:") == *wanted &&
			    vec__push(&opts->pids, *pid))
				return -ENOMEM;
		}
		if (opts->pids.count == before)
			return log_error(-ESRCH, "no process of the %s '%s' has the pid %d there",
					 kind_of(&opts->named), opts->named.name, *wanted);
	}
	return 0;
}

static int take_all(struct record_opts *opts, const id_list_t *members)
{
	if (!members->count)
		return log_error(
			-ESRCH,
			"the %s '%s' is on cgroup v1, and has no process that weft's pid namespace sees",
			kind_of(&opts->named), opts->named.name);
	log_warning(
		"the %s '%s' is on cgroup v1, so weft follows the processes that it has now, and their children. It misses any that are moved in later",
		kind_of(&opts->named), opts->named.name);
	vec__for_each(members, pid) {
		if (vec__push(&opts->pids, *pid))
			return -ENOMEM;
	}
	return 0;
}

int target__resolve_name(struct record_opts *opts)
{
	struct named_target *named = &opts->named;
	struct hierarchy hierarchy;
	id_list_t members = { 0 };
	char path[PATH_MAX];
	int err;

	if (!named->name)
		return 0;
	err = locate(named, &hierarchy, path);
	if (err)
		return err;
	if (!hierarchy.is_v1 && !named->inner_pids.count) {
		if (asprintf(&named->cgroup, "%s%s", hierarchy.mount, path) < 0)
			return -ENOMEM;
		opts->cgroup = named->cgroup;
		return 0;
	}
	err = hierarchy__list_processes(&hierarchy, path, &members);
	if (!err)
		err = (named->inner_pids.count ? choose_by_inner_pid : take_all)(opts, &members);
	vec__free(&members);
	return err;
}
