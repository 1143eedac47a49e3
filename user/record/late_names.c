#include "record/late_names.h"

#include "record/cgroups.h"

void late_names__clear(struct late_names *names)
{
	names__clear(&names->unwritten);
	hashmap__clear(&names->wanted_cgroups, NULL);
	names__clear(&names->cgroups);
}

int late_names__add_file(struct late_names *names, uint32_t number, const char *name)
{
	int err;

	pthread_mutex_lock(&names->lock);
	err = names__set(&names->unwritten, NAME_FILE, number, name);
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

static bool knows_all(const struct names *known, const struct hashmap *wanted)
{
	hashmap__for_each(wanted, entry) {
		if (!names__find(known, NAME_CGROUP, entry->key))
			return false;
	}
	return true;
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
			err = names__set(out, NAME_CGROUP, entry->key, name);
	}
	return err;
}

int late_names__write(struct late_names *names, struct capture_writer *writer)
{
	struct hashmap wanted;
	struct names fresh;
	int err;

	pthread_mutex_lock(&names->lock);
	fresh = names->unwritten;
	wanted = names->wanted_cgroups;
	names->unwritten = (struct names){ 0 };
	names->wanted_cgroups = (struct hashmap){ 0 };
	pthread_mutex_unlock(&names->lock);

	err = name_cgroups(&names->cgroups, &wanted, &fresh);
	if (!err && (fresh.by_kind[NAME_FILE].count || fresh.by_kind[NAME_CGROUP].count))
		err = capture_writer__add_names(writer, &fresh);
	hashmap__clear(&wanted, NULL);
	names__clear(&fresh);
	return err;
}
