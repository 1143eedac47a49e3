/* The numbers that we use of Perfetto's protos/perfetto/trace, by message. */
#ifndef WEFT_EXPORT_TRACKS_PERFETTO_FIELDS_H
#define WEFT_EXPORT_TRACKS_PERFETTO_FIELDS_H

enum {
	TRACE_PACKET = 1
};

/* TracePacket */
enum {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,
	PACKET_EXTENSION_DESCRIPTOR = 72,
};
enum {
	SEQ_INCREMENTAL_STATE_CLEARED = 1,
	SEQ_NEEDS_INCREMENTAL_STATE = 2
};

/* ClockSnapshot and its Clock */
enum {
	SNAPSHOT_CLOCKS = 1
};
enum {
	SNAPSHOT_CLOCK_ID = 1,
	SNAPSHOT_CLOCK_TIMESTAMP = 2
};
enum {
	BUILTIN_REALTIME = 1,
	BUILTIN_MONOTONIC = 3,
	BUILTIN_BOOTTIME = 6
};

/* FtraceEventBundle, FtraceEvent, SchedSwitchFtraceEvent and SchedWakingFtraceEvent */
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2
};
enum {
	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2,
	FTRACE_SCHED_SWITCH = 4,
	FTRACE_SCHED_WAKING = 20,
};
enum {
	PREV_COMM = 1,
	PREV_PID = 2,
	PREV_STATE = 4,
	NEXT_COMM = 5,
	NEXT_PID = 6
};
enum {
	WAKING_COMM = 1,
	WAKING_PID = 2,
	WAKING_TARGET_CPU = 5
};

/* Values of prev_state, which a trace that names no kernel version has as in Linux 4.4. */
enum {
	PREV_R = 0,
	PREV_S = 1,
	PREV_D = 2,
	PREV_T = 4,
	PREV_X = 0x10,
	PREV_PARKED = 0x200
};

/* ProcessTree and its Process */
enum {
	TREE_PROCESSES = 1
};
enum {
	TREE_PID = 1,
	TREE_PPID = 2,
	TREE_CMDLINE = 3,
	TREE_START = 7,
	TREE_IS_KTHREAD = 8
};

/* TrackDescriptor, and what ProcessDescriptor and ThreadDescriptor have */
enum {
	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_PROCESS = 3,
	DESCRIPTOR_THREAD = 4,
	DESCRIPTOR_PARENT_UUID = 5,
};
enum {
	DESCRIBED_PID = 1,
	DESCRIBED_TID = 2,
	DESCRIBED_THREAD_NAME = 5
};

/* TrackEvent and DebugAnnotation */
enum {
	EVENT_CATEGORY_IIDS = 3,
	EVENT_ANNOTATIONS = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK_UUID = 11,
	EVENT_FLOW_IDS = 47,
	EVENT_TERMINATING_FLOW_IDS = 48,
	EVENT_CALLSTACK_IID = 56,
};
enum {
	TYPE_SLICE_BEGIN = 1,
	TYPE_SLICE_END = 2,
	TYPE_INSTANT = 3
};
enum {
	ANNOTATION_NAME_IID = 1,
	ANNOTATION_INT = 4,
	ANNOTATION_STRING = 6,
	ANNOTATION_STRING_IID = 17
};

/* ExtensionDescriptor, and protobuf's FileDescriptorSet, FileDescriptorProto and its fields */
enum {
	EXTENSION_SET = 1,
	SET_FILE = 1
};
enum {
	FILE_NAME = 1,
	FILE_PACKAGE = 2,
	FILE_EXTENSION = 7
};
enum {
	DECLARED_NAME = 1,
	DECLARED_EXTENDEE = 2,
	DECLARED_NUMBER = 3,
	DECLARED_LABEL = 4,
	DECLARED_TYPE = 5
};
enum {
	LABEL_OPTIONAL = 1,
	TYPE_UINT64 = 4
};

/* PerfSample */
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK_IID = 4
};

/* InternedData, and its entries: each has its iid first, and a string has its text second */
enum interned_field {
	INTERNED_CATEGORIES = 1,
	INTERNED_EVENT_NAMES = 2,
	INTERNED_ANNOTATION_NAMES = 3,
	INTERNED_FUNCTION_NAMES = 5,
	INTERNED_FRAMES = 6,
	INTERNED_CALLSTACKS = 7,
	INTERNED_MAPPING_PATHS = 17,
	INTERNED_MAPPINGS = 19,
	INTERNED_ANNOTATION_STRINGS = 29,
	INTERNED_FIELDS,
};
enum {
	ENTRY_IID = 1,
	ENTRY_TEXT = 2
};
enum {
	FRAME_FUNCTION_NAME_ID = 2,
	FRAME_MAPPING_ID = 3
};
enum {
	CALLSTACK_FRAME_IDS = 2
};
enum {
	MAPPING_PATH_STRING_IDS = 7
};

#endif
