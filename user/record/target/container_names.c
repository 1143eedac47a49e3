#include "record/target/container_names.h"

#include <glob.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/containers.h"
#include "base/util.h"

#define CONTAINERD_TASKS "containerd/io.containerd.runtime.v2.task/*"
#define LOG_END_LENGTH	 (strlen("-.log") + CONTAINER_ID_LENGTH)

/* Each is for a file that has been found by the id. */
typedef bool name_reader(const char *path, const char *id, char name[static CONTAINER_NAME_SIZE]);

static bool keep(const char *text, char name[static CONTAINER_NAME_SIZE])
{
	return text && *text && snprintf(name, CONTAINER_NAME_SIZE, "%s", text) > 0;
}

/* The kubelet links each log as POD_NAMESPACE_CONTAINER-ID.log, whatever the runtime. */
static bool from_kubelet(const char *path, const char *id UNUSED,
			 char name[static CONTAINER_NAME_SIZE])
{
	char words[NAME_MAX + 1], *rest = words;
	const char *pod, *namespace;

	snprintf(words, sizeof(words), "%.*s", (int)(strlen(basename(path)) - LOG_END_LENGTH),
		 basename(path));
	pod = strsep(&rest, "_");
	namespace = strsep(&rest, "_");
	return rest && snprintf(name, CONTAINER_NAME_SIZE, "%s/%s/%s", namespace, pod, rest) > 0;
}

static bool from_docker(const char *path, const char *id UNUSED,
			char name[static CONTAINER_NAME_SIZE])
{
	json_t *config = json_load_file(path, 0, NULL);
	const char *text = json_string_value(json_object_get(config, "Name"));
	const bool found = text && keep(text + (*text == '/'), name);

	json_decref(config);
	return found;
}

static bool from_podman(const char *path, const char *id, char name[static CONTAINER_NAME_SIZE])
{
	json_t *containers = json_load_file(path, 0, NULL);
	bool found = false;

	for (size_t i = 0; !found && i < json_array_size(containers); i++) {
		const json_t *container = json_array_get(containers, i);

		found = !strcmp(json_string_value(json_object_get(container, "id")) ?: "", id) &&
			keep(json_string_value(
				     json_array_get(json_object_get(container, "names"), 0)),
			     name);
	}
	json_decref(containers);
	return found;
}

static bool from_nerdctl(const char *path, const char *id UNUSED,
			 char name[static CONTAINER_NAME_SIZE])
{
	json_t *config = json_load_file(path, 0, NULL);
	const json_t *annotations = json_object_get(config, "annotations");
	const bool found = keep(json_string_value(json_object_get(annotations, "nerdctl/name")),
				name);

	json_decref(config);
	return found;
}

static bool from_id(const char *path UNUSED, const char *id, char name[static CONTAINER_NAME_SIZE])
{
	return keep(id, name);
}

/* A glob, with the id between its halves. Without a second half, the file lists all containers. */
struct source {
	const char *before, *after;
	name_reader *read;
};

static const struct source sources_of_names[] = {
	{ "/var/log/containers/*-", ".log", from_kubelet },
	{ "/var/lib/docker/containers/", "/config.v2.json", from_docker },
	{ "/run/" CONTAINERD_TASKS "/", "/config.json", from_nerdctl },
	{ "/{var/lib,run}/containers/storage/*-containers/*containers.json", NULL, from_podman },
	{ "/{root,home/*}/.local/share/containers/storage/*-containers/*containers.json", NULL,
	  from_podman },
	{ 0 },
};

/* Runtimes that are used by hand take any word for an id, and name the cgroup after it. */
static const struct source sources_of_ids[] = {
	{ "/run/crun/", "/.", from_id },
	{ "/run/runc/", "/.", from_id },
	{ "/run/" CONTAINERD_TASKS "/", "/config.json", from_id },
	{ 0 },
};

static bool look_up(const struct source *sources, const char *root, const char *id,
		    char name[static CONTAINER_NAME_SIZE])
{
	bool found = false;

	for (const struct source *source = sources; !found && source->read; source++) {
		char pattern[PATH_MAX];
		glob_t paths = { 0 };

		snprintf(pattern, sizeof(pattern), "%s%s%s%s", root, source->before,
			 source->after ? id : "", source->after ?: "");
		if (glob(pattern, GLOB_BRACE, NULL, &paths))
			continue;
		for (size_t i = 0; !found && i < paths.gl_pathc; i++)
			found = source->read(paths.gl_pathv[i], id, name);
		globfree(&paths);
	}
	return found;
}

/* Leaves in the word what a text has between a prefix and a suffix. */
static bool unwrap(const char *text, const char *prefix, const char *suffix,
		   char word[static CONTAINER_NAME_SIZE])
{
	const int length = (int)strlen(text) - (int)strlen(prefix) - (int)strlen(suffix);

	if (length <= 0 || strncmp(text, prefix, strlen(prefix)) != 0 ||
	    strcmp(text + strlen(prefix) + length, suffix) != 0)
		return false;
	snprintf(word, CONTAINER_NAME_SIZE, "%.*s", length, text + strlen(prefix));
	return true;
}

bool container__name(const char *root, const char *cgroup, char name[static CONTAINER_NAME_SIZE])
{
	const char *directory = basename(cgroup), *hex = container_id_in(directory);
	char id[CONTAINER_NAME_SIZE];

	if (hex) {
		snprintf(id, sizeof(id), "%.*s", CONTAINER_ID_LENGTH, hex);
		if (!look_up(sources_of_names, root, id, name))
			snprintf(name, CONTAINER_NAME_SIZE, "%.*s", CONTAINER_SHORT_ID_LENGTH, hex);
		return true;
	}
	if (unwrap(directory, "systemd-nspawn@", ".service", name) ||
	    unwrap(directory, "lxc.payload.", "", name))
		return true;
	if (!unwrap(directory, "crun-", ".scope", id) &&
	    !unwrap(directory, "runc-", ".scope", id) && !unwrap(directory, "", "", id))
		return false;
	return !strpbrk(id, "*?[{\\") && look_up(sources_of_ids, root, id, name);
}

bool container__name_around(const char *root, const char *cgroup,
			    char name[static CONTAINER_NAME_SIZE])
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s", cgroup);
	for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
		*end = '\0';
		if (container__name(root, path, name))
			return true;
	}
	return false;
}
