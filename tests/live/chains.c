#include "live/chains.h"

#include <string.h>

json_t *through(json_t *rows, const char *chain)
{
	json_t *found = test__keep(json_array());

	rows__for_each(row, rows) {
		const char *frames = ";";

		rows__for_each(frame, row__get(row, "frames"))
			frames = test__format("%s%s;", frames, json_string_value(frame));
		if (strstr(frames, test__format(";%s", chain)))
			json_array_append(found, row);
	}
	return found;
}

/* Not from the profile of waits, which lacks one whose end the kernel has hidden. */
json_t *nap_stacks(void)
{
	static const char script[] =
		"$0 dump --json | grep -E '\"reason\":\"(block|asleep)\".*\"hrtimer_nanosleep\"'";

	return rows__parse(RUN("sh", "-c", script, test__built("weft"))->out);
}

/* Other waits, such as for a page of a file, may happen anywhere. */
int64_t naps(const char *chain)
{
	return rows__count(rows__with_str(through(nap_stacks(), chain), "ended", "root"));
}
