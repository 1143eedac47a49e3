/* A stretch of a capture as a timeline of bounded size: some of its CPUs, and some of its threads. */
#ifndef WEFT_EXPORT_HTML_SKETCH_H
#define WEFT_EXPORT_HTML_SKETCH_H

#include "export/html/roster.h"
#include "export/html/span_piece.h"
#include "export/html/strips.h"

struct lost_span {
	uint64_t start_ns, end_ns;
};

typedef VEC(struct lost_span) loss_list_t;

/* A program that a thread ran before an exec. */
struct former {
	uint64_t until_ns;
	struct task_label label;
};

/* What goes with the strip of a thread. */
struct lane {
	size_t row;
	struct left_modes left;
	uint64_t on_cpu_ns;

	/* Only for a page. */
	struct strbuf samples; /* numbers as in a piece: the time since the last, and the stack */
	uint64_t sample_ns;    /* of the last */
	VEC(struct former) formers;
};

/* The caller sets the budgets of the strips, adds their rows, and zeroes the rest. */
struct sketch {
	struct strips cpus, threads;
	bool takes_all_threads; /* gives each a row as it comes */
	/* Keeps what a page needs, which can ask nothing later: who held a CPU, and the samples. */
	bool is_for_page;

	struct roster roster; /* of all tasks, also those that have no row */
	loss_list_t losses;   /* in order; close ones are joined */
	size_t samples_size;
	bool dropped_samples; /* there were too many */

	const struct replay *replay;
	struct hashmap lanes;	   /* by serial */
	struct hashmap row_of_cpu; /* from 1 */
};

int sketch__add_thread(struct sketch *sketch, task_id_t task);
int sketch__add_cpu(struct sketch *sketch, unsigned int cpu);

/* Draws the replay's range. */
int sketch__draw(struct sketch *sketch, struct replay *replay);

/* Also after a failure. */
void sketch__clear(struct sketch *sketch);

/* Whether a CPU's strip says anything but that it is unknown. */
bool strip__is_known(const struct strip *strip);

#endif
