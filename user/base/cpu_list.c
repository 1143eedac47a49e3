#include "base/cpu_list.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

void cpu_list__format(const bool *cpus, size_t count, struct strbuf *out)
{
	const size_t start = out->size;

	for (size_t cpu = 0; cpu < count; cpu++) {
		const size_t first = cpu;

		if (!cpus[cpu])
			continue;
		while (cpu + 1 < count && cpus[cpu + 1])
			cpu++;
		strbuf__printf(out, "%s%zu", out->size > start ? "," : "", first);
		if (cpu > first)
			strbuf__printf(out, "-%zu", cpu);
	}
}

bool cpu_list__parse(const char *text, bool *cpus, size_t count)
{
	for (char *end; isdigit((unsigned char)*text); text = end + 1) {
		const unsigned long first = strtoul(text, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (first > last || last >= count)
			return false;
		memset(cpus + first, true, last - first + 1);
		if (*end != ',')
			return !*end;
	}
	return false;
}

/* The call fails on a machine that has more CPUs than the set has room for. */
bool has_second_cpu(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1;
}
