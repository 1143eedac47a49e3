#include "record/usdt/pairs.h"

#include <string.h>

#include "base/util.h"

static const struct {
	const char *word;
	enum probe_kind kind;
} endings[] = {
	{ "start", PROBE_BEGIN }, { "begin", PROBE_BEGIN }, { "entry", PROBE_ENTRY },
	{ "enter", PROBE_ENTRY }, { "done", PROBE_END },    { "end", PROBE_END },
	{ "finish", PROBE_END },  { "stop", PROBE_END },    { "return", PROBE_END },
	{ "exit", PROBE_END },	  { "leave", PROBE_END },
};

static bool is_separator(char c)
{
	return c == '_' || c == '-';
}

struct probe_role probe_role__of(const char *name)
{
	size_t word = strlen(name), stem;

	while (word && !is_separator(name[word - 1]))
		word--;
	for (stem = word; stem && is_separator(name[stem - 1]);)
		stem--;
	for (size_t i = 0; stem && i < ARRAY_SIZE(endings); i++) {
		if (!strcasecmp(name + word, endings[i].word))
			return (struct probe_role){ endings[i].kind, stem };
	}
	return (struct probe_role){ PROBE_INSTANT };
}

bool probes_pair(const char *name, const char *other)
{
	const struct probe_role a = probe_role__of(name), b = probe_role__of(other);

	return a.stem && a.stem == b.stem && !strncmp(name, other, a.stem) &&
	       (a.kind == PROBE_END) != (b.kind == PROBE_END);
}
