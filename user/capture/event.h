/* An event as user space sees it, and the one table that describes each type's fields. */
#ifndef WEFT_CAPTURE_EVENT_H
#define WEFT_CAPTURE_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/names.h"
#include "wire.h"

struct event {
	uint64_t time;
	const char *text; /* strings that each end in a NUL; owned by the event's source */
	uint32_t text_size;
	task_id_t task;
	uint16_t cpu; /* or CPU_NONE */
	uint16_t type;
	union {
		struct ev_switch sched_switch;
		struct ev_waking waking;
		struct ev_wakeup wakeup;
		struct ev_migrate migrate;
		struct ev_task info; /* EV_FORK, EV_TASK */
		struct ev_exec exec;
		struct ev_command command;
		struct ev_rename rename;
		struct ev_killed killed;
		struct ev_exit exit;
		struct ev_irq irq;
		struct ev_fault_enter fault_enter;
		struct ev_fault_exit fault_exit;
		struct ev_trap trap;
		struct ev_syscall_enter syscall_enter;
		struct ev_syscall_exit syscall_exit;
		struct ev_loss loss;
		struct ev_trigger trigger;
		struct ev_branch branch;
		struct ev_map map;
		struct ev_raw_stack raw_stack;
		struct ev_stack stack;
		struct ev_subject subject;
		struct ev_block_issue block_issue;
		struct ev_block_done block_done;
		struct ev_restraint restraint; /* EV_RESTRAIN, EV_RELEASE */
		struct ev_steal steal;
		struct ev_oom_kill oom_kill;
		struct ev_socket socket;
		struct ev_transfer transfer;	 /* EV_SEND, EV_RECEIVE */
		struct ev_socket_use socket_use; /* EV_CONNECT, EV_RETRANSMIT */
		struct ev_close close;
		struct ev_accept accept;
		struct ev_probe probe;
		struct ev_goroutine goroutine;
		struct ev_glimpse glimpse;
	};
};

#define EVENT_PAYLOAD_OFFSET offsetof(struct event, sched_switch)

static inline bool event__is_of_socket(const struct event *event)
{
	return event->type == EV_SEND || event->type == EV_RECEIVE || event->type == EV_ACCEPT ||
	       event->type == EV_CLOSE || event->type == EV_RETRANSMIT;
}

/* What a field means, which is all that a printer needs to know of it. */
enum field_kind {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_BOOL, /* or BOOL_UNKNOWN */
	FIELD_ADDRESS,
	FIELD_DURATION,
	FIELD_TASK,    /* a serial */
	FIELD_PID,     /* 0 is unknown */
	FIELD_CPU,     /* CPU_NONE is unknown */
	FIELD_ENUM,    /* indexes labels */
	FIELD_FLAGS,   /* bit n is labels[n] */
	FIELD_NAMED,   /* a number that the capture's names of the field's name_kind explain */
	FIELD_STRING,  /* the text's string at the field's index */
	FIELD_STRINGS, /* the text's strings from the field's index on */
	FIELD_STACK,   /* a number in the capture's table of stacks */
	FIELD_HIDDEN,  /* only weft itself has a use for it */
};

/* What a capture stores a field as a difference from. All but the first are for 16-bit fields. */
enum field_basis {
	BASIS_PREVIOUS,	     /* the same field of the type's previous event */
	BASIS_SWITCHES,	     /* the last count of switches that was given for the event's task */
	BASIS_SYSCALL,	     /* the last syscall, likewise */
	BASIS_NEXT_SWITCHES, /* the same two, for the task that a switch brings in */
	BASIS_NEXT_SYSCALL,
};

struct event_field {
	const char *name;
	enum field_kind kind;
	uint8_t offset; /* in struct event */
	uint8_t size;	/* 0 for a field that is part of the text */
	uint8_t index;
	enum field_basis basis;
	enum name_kind name_kind;
	const char *const *labels; /* ends in NULL */
};

/*
 * A capture knows a field by its place in its type's list. So a list only grows at its end, and a
 * field that an older capture lacks reads as 0.
 */
struct event_desc {
	const char *name;
	enum loss_class class;
	size_t payload_size; /* on the wire, where the text follows it */
	const struct event_field *fields;
	size_t field_count;
};

#define FAMILY_NAMES "sched,irq,trap,syscall,block,net"

/* Returns NULL for a family that this version does not know. */
const char *family__name(enum family family);

/* By enum stack_end; ends in NULL. */
extern const char *const stack_end_names[];
/* The same by enum loss_class, enum restraint_kind and enum socket_role. */
extern const char *const loss_class_names[];
extern const char *const restraint_names[];
extern const char *const socket_role_names[];

extern const struct event_desc event_descs[EV_TYPES];

/* Returns NULL for a type that this version does not know. */
static inline const struct event_desc *event_desc__find(unsigned int type)
{
	return type < EV_TYPES && event_descs[type].name ? &event_descs[type] : NULL;
}

/* The value of a numeric field; a signed one is sign-extended. */
uint64_t event__field(const struct event *event, const struct event_field *field);

/* The text's string at an index, or NULL if it has fewer. */
const char *event__string(const struct event *event, unsigned int index);

/* Stands for any stack that seal has yet to unwind and name. */
#define STACK_UNSEALED UINT32_MAX

/* Of an EV_STACK or an EV_RAW_STACK. */
static inline struct ev_stack event__stack(const struct event *event)
{
	if (event->type == EV_STACK)
		return event->stack;
	return (struct ev_stack){ STACK_UNSEALED, event->raw_stack.reason };
}

/* The EV_STACK that takes the place of a raw one. */
static inline struct event event__with_stack(const struct event *raw, uint32_t stack)
{
	struct event event = { raw->time, .task = raw->task, .cpu = raw->cpu, .type = EV_STACK };

	event.stack.stack = stack;
	event.stack.reason = raw->raw_stack.reason;
	return event;
}

/* Whether it is the loss event that says no more than that a block request has ended by now. */
static inline bool event__is_lost_end(const struct event *event)
{
	return event->type == EV_LOSS && event->loss.class == LOSS_BLOCK && event->loss.request;
}

/* The end of a loss event's span, and any other event's time. */
uint64_t event__end(const struct event *event);

/* Moves the event, with any span that it has, to within two times, both included. */
void event__confine(struct event *event, uint64_t earliest, uint64_t latest);

#endif
