#include "helpers/import/ctf_chunks.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

struct search {
	const char *path;
	const bt_component_class *source;
	bt_value *chunks;
	char *group; /* of the first; chunks of one trace have the same */
};

int ctf__report(const char *path)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *cause = "libbabeltrace2 gives no cause";
	int err;

	if (error && bt_error_get_cause_count(error))
		cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
	err = log_error(-EBADMSG, "cannot read %s: %.*s", path, (int)strcspn(cause, "\n"), cause);
	if (error)
		bt_error_release(error);
	return err;
}

/* Asks the plugin about a directory. The answer is a text for free(), or NULL if there is none. */
static int ask(const struct search *search, const char *directory, const char *question,
	       const char *key, char **answer)
{
	bt_value *params = bt_value_map_create();
	bt_query_executor *query = NULL;
	const bt_value *result = NULL, *value;
	int err = 0;

	if (params && !bt_value_map_insert_string_entry(params, "path", directory) &&
	    !bt_value_map_insert_string_entry(params, "input", directory) &&
	    !bt_value_map_insert_string_entry(params, "type", "directory"))
		query = bt_query_executor_create(search->source, question, params);
	if (!query || bt_query_executor_query(query, &result))
		err = ctf__report(directory);
	value = !err && bt_value_is_map(result) ?
			bt_value_map_borrow_entry_value_const(result, key) :
			NULL;
	*answer = value && bt_value_is_string(value) ? strdup(bt_value_string_get(value)) : NULL;
	bt_value_put_ref(result);
	bt_query_executor_put_ref(query);
	bt_value_put_ref(params);
	return err;
}

static int add_chunk(struct search *search, const char *directory)
{
	const bool is_first = bt_value_array_is_empty(search->chunks);
	char *group;
	int err = ask(search, directory, "babeltrace.support-info", "group", &group);

	if (!err && !is_first && (!group || !search->group || strcmp(group, search->group) != 0))
		err = log_error(-EINVAL,
				"%s holds several kernel traces. Give one of them, such as %s",
				search->path, directory);
	if (!err && bt_value_array_append_string_element(search->chunks, directory))
		err = -ENOMEM;
	free(search->group);
	search->group = group;
	return err;
}

/* A session has the traces of its programs beside the kernel's. */
static int consider(struct search *search, const char *metadata_path)
{
	char *path = strdup(metadata_path), *text = NULL;
	const char *directory = path ? dirname(path) : NULL;
	int err = path ? ask(search, directory, "metadata-info", "text", &text) : -ENOMEM;

	if (!err && text && strstr(text, "domain = \"kernel\""))
		err = add_chunk(search, directory);
	free(text);
	free(path);
	return err;
}

int ctf_chunks__find(const char *path, const bt_component_class_source *source, bt_value *chunks)
{
	struct search search = { path, bt_component_class_source_as_component_class_const(source),
				 chunks };
	FTS *tree = fts_open((char *const[]){ (char *)path, NULL }, FTS_LOGICAL, NULL);
	const FTSENT *entry;
	int err = tree ? 0 : -errno;

	while (!err && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			err = log_error(-entry->fts_errno, "cannot read %s: %m", entry->fts_path);
		else if (entry->fts_info == FTS_F && !strcmp(entry->fts_name, "metadata"))
			err = consider(&search, entry->fts_path);
	}
	if (tree)
		fts_close(tree);
	free(search.group);
	if (!err && bt_value_array_is_empty(chunks))
		return log_error(
			-ENODATA,
			"%s holds no kernel trace of LTTng's: no file 'metadata' in it is of that domain",
			path);
	return err;
}
