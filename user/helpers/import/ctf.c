/* The graph of libbabeltrace2 that brings a trace's messages in the order of their times. */
#include "helpers/import/ctf.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "helpers/import/ctf_chunks.h"
#include "helpers/import/lttng.h"

struct reading {
	struct lttng lttng;
	const bt_plugin *ctf, *utils;
	bt_graph *graph;
	int err; /* that has been reported, and has stopped the graph */
};

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *ctx)
{
	struct reading *reading = ctx;
	bt_message_array_const messages;
	uint64_t count;
	const bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages,
										&count);

	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
	if (status)
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
	for (uint64_t i = 0; i < count; i++) {
		reading->err = reading->err ?: lttng__add(&reading->lttng, messages[i]);
		bt_message_put_ref(messages[i]);
	}
	return reading->err ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END :
			      BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* Root may run this, so the environment has no say in which plugins are loaded. */
static int find_plugin(const char *name, const bt_plugin **plugin)
{
	if (!bt_plugin_find(name, BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, plugin))
		return 0;
	return log_error(-ENOENT, "libbabeltrace2 lacks its plugin '%s'", name);
}

static int add_source(struct reading *reading, const bt_component_source **source)
{
	const char *path = reading->lttng.job->path;
	const bt_component_class_source *class =
		bt_plugin_borrow_source_component_class_by_name_const(reading->ctf, "fs");
	bt_value *params = bt_value_map_create(), *chunks;
	int err;

	if (!params || bt_value_map_insert_empty_array_entry(params, "inputs", &chunks))
		err = -ENOMEM;
	else
		err = ctf_chunks__find(path, class, chunks);
	if (!err && bt_graph_add_source_component(reading->graph, class, "source", params,
						  BT_LOGGING_LEVEL_NONE, source))
		err = ctf__report(path);
	bt_value_put_ref(params);
	return err;
}

/* The muxer gets a new port whenever its last is taken. Returns false on failure. */
static bool connect_source(struct reading *reading, const bt_component_source *source)
{
	const bt_component_class_filter *class =
		bt_plugin_borrow_filter_component_class_by_name_const(reading->utils, "muxer");
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (bt_graph_add_filter_component(reading->graph, class, "muxer", NULL,
					  BT_LOGGING_LEVEL_NONE, &muxer) ||
	    bt_graph_add_simple_sink_component(reading->graph, "sink", NULL, consume, NULL, reading,
					       &sink))
		return false;
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		if (bt_graph_connect_ports(
			    reading->graph,
			    bt_component_source_borrow_output_port_by_index_const(source, i),
			    bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL))
			return false;
	}
	return !bt_graph_connect_ports(
		reading->graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

int ctf__read(struct import_job *job)
{
	struct reading reading = { .lttng.job = job, .graph = bt_graph_create(0) };
	const bt_component_source *source = NULL;
	int err = reading.graph ? 0 : -ENOMEM;

	err = err ?: find_plugin("ctf", &reading.ctf);
	err = err ?: find_plugin("utils", &reading.utils);
	err = err ?: add_source(&reading, &source);
	if (!err && (!connect_source(&reading, source) || bt_graph_run(reading.graph)))
		err = ctf__report(job->path);
	lttng__end(&reading.lttng);
	bt_graph_put_ref(reading.graph);
	bt_plugin_put_ref(reading.ctf);
	bt_plugin_put_ref(reading.utils);
	return err ?: reading.err;
}
