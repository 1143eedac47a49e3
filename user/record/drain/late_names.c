#include "record/drain/late_names.h"

#include <errno.h>
#include <string.h>

#include "base/containers.h"
#include "base/log.h"
#include "record/target/cgroups.h"
#include "record/target/container_names.h"

void late_names__clear(struct late_names *names)
{
	names__clear(&names->unwritten);
	hashmap__clear(&names->wanted_cgroups, NULL);
	vec__free(&names->wanted_functions);
	kallsyms__delete(names->kallsyms);
	names__clear(&names->cgroups);
}

int late_names__add(struct late_names *names, enum name_kind kind, uint64_t number,
		    const char *name)
{
	int err;

	pthread_mutex_lock(&names->lock);
	err = names__set(&names->unwritten, kind, number, name);
	pthread_mutex_unlock(&names->lock);
	return err;
}

int late_names__want_cgroup(struct late_names *names, uint64_t id)
{
	int err;

	pthread_mutex_lock(&names->lock);
	err = hashmap__set(&names->wanted_cgroups, id, names);
	pthread_mutex_unlock(&names->lock);
	return err;
}

int late_names__want_kernel_function(struct late_names *names, uint64_t address)
{
	int err;

	pthread_mutex_lock(&names->lock);
	err = vec__push(&names->wanted_functions, address);
	pthread_mutex_unlock(&names->lock);
	return err;
}

int late_names__load_kernel(struct late_names *names)
{
	const int err = kallsyms__load("/proc/kallsyms", &names->kallsyms);

	if (!err && kallsyms__is_empty(names->kallsyms))
		log_warning(
			"/proc/kallsyms shows no addresses, so kernel frames get no names. That needs CAP_SYSLOG, and kernel.kptr_restrict below 2");
	return err;
}

static int name_functions(struct late_names *names, const address_list_t *wanted, struct names *out)
{
	int err = 0;

	vec__for_each(wanted, address) {
		/* A return address may lie past the end of its function. */
		const char *name = err ? NULL : kallsyms__find(names->kallsyms, *address - 1);

		if (name)
			err = names__set(out, NAME_KERNEL, *address, name);
	}
	return err;
}

static bool has_any(const struct names *names)
{
	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++) {
		if (names->by_kind[kind].count)
			return true;
	}
	return false;
}

static bool knows_all(const struct names *known, const struct hashmap *wanted)
{
	hashmap__for_each(wanted, entry) {
		if (!names__find(known, NAME_CGROUP, entry->key))
			return false;
	}
	return true;
}

/*
 * An empty name notes a cgroup that is in no container. A mere id is not kept, since the kubelet
 * tells a name only once the container runs.
 */
static int name_container(struct names *known, uint64_t cgroup, struct names *out)
{
	const char *name = names__find(known, NAME_CONTAINER, cgroup);
	const char *path = names__find(known, NAME_CGROUP, cgroup);
	char found[CONTAINER_NAME_SIZE];
	struct hierarchy hierarchy;

	if (!name) {
		name = hierarchy__find(&hierarchy, false) &&
				       container__name_around(hierarchy.root, path, found) ?
			       found :
			       "";
		if (!container_id_begins_with(path, name) &&
		    names__set(known, NAME_CONTAINER, cgroup, name))
			return -ENOMEM;
	}
	return *name ? names__set(out, NAME_CONTAINER, cgroup, name) : 0;
}

static int name_cgroups(struct names *known, const struct hashmap *wanted, struct names *out)
{
	int err = 0;

	if (!knows_all(known, wanted)) {
		names__clear(known);
		err = cgroups__add_names(known);
	}
	hashmap__for_each(wanted, entry) {
		const char *name = names__find(known, NAME_CGROUP, entry->key);

		/* One outside the mounted hierarchy must not set off a search each time. */
		if (!err && !name)
			err = names__set(known, NAME_CGROUP, entry->key, "");
		else if (!err && *name)
			err = names__set(out, NAME_CGROUP, entry->key, name) ?:
				      name_container(known, entry->key, out);
	}
	return err;
}

int late_names__load_cgroup(struct late_names *names, const char *path)
{
	struct hashmap wanted = { 0 };
	uint64_t id;
	int err = cgroup__find(path, &id) ?: cgroups__add_names(&names->cgroups);
	const char *top = err ? NULL : names__find(&names->cgroups, NAME_CGROUP, id);

	hashmap__for_each(&names->cgroups.by_kind[NAME_CGROUP], entry) {
		const char *own = entry->value;

		if (!err && top && !strncmp(own, top, strlen(top)) &&
		    (!own[strlen(top)] || own[strlen(top)] == '/'))
			err = hashmap__set(&wanted, entry->key, names);
	}
	if (!err)
		err = name_cgroups(&names->cgroups, &wanted, &names->unwritten);
	hashmap__clear(&wanted, NULL);
	return err;
}

int late_names__write(struct late_names *names, struct capture_writer *writer)
{
	address_list_t functions;
	struct hashmap wanted;
	struct names fresh;
	int err;

	pthread_mutex_lock(&names->lock);
	fresh = names->unwritten;
	wanted = names->wanted_cgroups;
	functions = names->wanted_functions;
	names->wanted_functions = (address_list_t){ 0 };
	names->unwritten = (struct names){ 0 };
	names->wanted_cgroups = (struct hashmap){ 0 };
	pthread_mutex_unlock(&names->lock);

	err = name_cgroups(&names->cgroups, &wanted, &fresh);
	if (!err)
		err = name_functions(names, &functions, &fresh);
	if (!err && has_any(&fresh))
		err = capture_writer__add_names(writer, &fresh);
	vec__free(&functions);
	hashmap__clear(&wanted, NULL);
	names__clear(&fresh);
	return err;
}
