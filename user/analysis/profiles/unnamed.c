/* Which file would give a profile the names that it lacks? */
#include "analysis/profiles/profile.h"
#include "query/missing_names.h"

void profile__tell_of_missing_names(const struct profile *profile, const struct replay *replay)
{
	struct hashmap weights = { 0 };
	const struct missing_names missing = {
		.table = profile->table,
		.names = replay->names,
		.sources = replay->names,
		.path = replay->capture->path,
		.has_addresses = capture_reader__has_addresses(replay->capture->reader),
		.weights = &weights,
	};

	vec__for_each(&profile->rows, row) {
		uint64_t *ns = hashmap__obtain(&weights, row->path, sizeof(*ns));

		if (ns)
			*ns += row->total_ns;
	}
	missing_names__tell(&missing);
	hashmap__clear(&weights, free);
}
