#include "capture/format/metadata.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "base/util.h"
#include "wire.h"

struct info_key {
	const char *name;
	size_t offset;
	uint64_t max; /* 0 for a string */
};

#define NUMBER(member, max)                                         \
	{                                                           \
#member, offsetof(struct capture_info, member), max \
	}
#define STRING(member) NUMBER(member, 0)
#define ANY	       (INFO_UNKNOWN - 1)

static const struct info_key info_keys[] = {
	NUMBER(start_ns, ANY),
	NUMBER(wall_ns, ANY),
	NUMBER(cpus, CPUS_MAX),
	NUMBER(families, ANY),
	NUMBER(whole_machine, ANY),
	NUMBER(requests_swept, ANY),
	NUMBER(stacks, ANY),
	NUMBER(sample_ns, ANY),
	NUMBER(timed_by_samples, ANY),
	NUMBER(min_wait_ns, ANY),
	NUMBER(probe_ns, ANY),
	NUMBER(flight_ns, ANY),
	NUMBER(flight_shortened, ANY),
	STRING(arch),
	STRING(host),
	STRING(kernel),
	STRING(version),
	STRING(target),
	STRING(labels),
	STRING(missing),
	STRING(imported),
	NUMBER(end_ns, ANY),
	NUMBER(attempted, ANY),
	NUMBER(recorder_cpu_ns, ANY),
	NUMBER(unseen_switches, ANY),
	NUMBER(steal_ns, ANY),
	NUMBER(tick_ns, ANY),
	STRING(affinity),
	NUMBER(quota_ns, ANY),
	NUMBER(idle_ns, ANY),
};

static const char *const name_prefixes[NAME_KINDS] = {
	[NAME_IRQ] = "irq.",	       [NAME_VECTOR] = "vector.",	[NAME_SOFTIRQ] = "softirq.",
	[NAME_TRAP] = "trap.",	       [NAME_SYSCALL] = "syscall.",	[NAME_DEVICE] = "device.",
	[NAME_FILE] = "file.",	       [NAME_CGROUP] = "cgroup.",	[NAME_BINARY] = "binary.",
	[NAME_BUILD_ID] = "build_id.", [NAME_STAMP] = "stamp.",		[NAME_IMAGE] = "image.",
	[NAME_SYMBOLS] = "symbols.",   [NAME_KERNEL] = "kernel.",	[NAME_TRIGGER] = "trigger.",
	[NAME_PROBE] = "probe.",       [NAME_FUNCTION] = "function.",	[NAME_CODE] = "code.",
	[NAME_RUNTIME] = "runtime.",   [NAME_CONTAINER] = "container.",
};

static uint64_t *number_at(const struct capture_info *info, const struct info_key *key)
{
	return (uint64_t *)((char *)info + key->offset);
}

static char **string_at(const struct capture_info *info, const struct info_key *key)
{
	return (char **)((char *)info + key->offset);
}

void capture_info__encode(const struct capture_info *info, FILE *out)
{
	for (const struct info_key *key = info_keys; key < info_keys + ARRAY_SIZE(info_keys);
	     key++) {
		if (key->max && *number_at(info, key) != INFO_UNKNOWN)
			fprintf(out, "%s%c%" PRIu64 "%c", key->name, 0, *number_at(info, key), 0);
		else if (!key->max && *string_at(info, key))
			fprintf(out, "%s%c%s%c", key->name, 0, *string_at(info, key), 0);
	}
}

void names__encode(const struct names *names, FILE *out)
{
	for (int kind = 0; kind < NAME_KINDS; kind++) {
		hashmap__for_each(&names->by_kind[kind], entry)
			fprintf(out, "%s%" PRIu64 "%c%s%c", name_prefixes[kind], entry->key, 0,
				(const char *)entry->value, 0);
	}
}

void capture_info__init(struct capture_info *info)
{
	*info = (struct capture_info){
		.start_ns = INFO_UNKNOWN,
		.wall_ns = INFO_UNKNOWN,
		.end_ns = INFO_UNKNOWN,
		.attempted = INFO_UNKNOWN,
		.unseen_switches = INFO_UNKNOWN,
		.recorder_cpu_ns = INFO_UNKNOWN,
		.idle_ns = INFO_UNKNOWN,
	};
}

void capture_info__clear(struct capture_info *info)
{
	for (size_t i = 0; i < ARRAY_SIZE(info_keys); i++) {
		if (!info_keys[i].max)
			free(*string_at(info, &info_keys[i]));
	}
	capture_info__init(info);
}

static int for_each_pair(const char *payload, size_t size,
			 int (*take)(void *object, const char *key, const char *value),
			 void *object)
{
	const char *end = payload + size;

	if (size && end[-1])
		return -EBADMSG;
	for (const char *key = payload; key < end;) {
		const char *value = key + strlen(key) + 1;
		const int err = value < end ? take(object, key, value) : -EBADMSG;

		if (err)
			return err;
		key = value + strlen(value) + 1;
	}
	return 0;
}

static int take_info(void *info, const char *name, const char *value)
{
	for (const struct info_key *key = info_keys; key < info_keys + ARRAY_SIZE(info_keys);
	     key++) {
		if (strcmp(key->name, name) != 0)
			continue;
		if (key->max)
			return parse_number(value, key->max, number_at(info, key)) ? -EBADMSG : 0;
		free(*string_at(info, key));
		*string_at(info, key) = strdup(value);
		return *string_at(info, key) ? 0 : -ENOMEM;
	}
	return 0;
}

static int take_name(void *names, const char *key, const char *value)
{
	for (int kind = 0; kind < NAME_KINDS; kind++) {
		const size_t length = strlen(name_prefixes[kind]);
		uint64_t number;

		if (!strncmp(key, name_prefixes[kind], length) &&
		    !parse_number(key + length, UINT64_MAX, &number))
			return names__set(names, kind, number, value);
	}
	return 0;
}

int capture_info__decode(struct capture_info *info, const char *payload, size_t size)
{
	return for_each_pair(payload, size, take_info, info);
}

int names__decode(struct names *names, const char *payload, size_t size)
{
	return for_each_pair(payload, size, take_name, names);
}
