/* What a browser asks of the server: a route, and the parameters of its address. */
#ifndef WEFT_HELPERS_VIEW_INQUIRY_H
#define WEFT_HELPERS_VIEW_INQUIRY_H

#include "export/html/answers.h"
#include "helpers/view/index.h"

/* All that is served. It outlives every inquiry. */
struct subject {
	struct open_capture capture;
	struct open_capture before; /* without a reader unless two are compared */
	bool native;
	struct index index;
};

struct inquiry {
	const struct subject *subject;
	const struct route *route;
	struct question question; /* its ctx is the inquiry, for the answerers below */
	struct strbuf key;	  /* equal inquiries have equal ones */
	char *sort;

	/* For a timeline, whose threads are those of the question's filter. */
	struct id_list cpus;
	uint64_t width; /* in pixels */
	uint64_t exact; /* replays the range, however long that takes */

	uint64_t at; /* for a span: since the capture began */
};

/* Returns false if there is no such route. Clear the inquiry in any case. */
bool inquiry__begin(struct inquiry *inquiry, const struct subject *subject, const char *route);

/* Returns what is wrong with the parameter, or NULL. */
const char *inquiry__take(struct inquiry *inquiry, const char *name, const char *value);

/* Whether its answer is always the same, and worth keeping. */
bool inquiry__is_lasting(const struct inquiry *inquiry);
bool inquiry__is_slow(const struct inquiry *inquiry);

/* Writes its JSON. Returns false if it asks for what is not there, such as a time beyond the end. */
bool inquiry__answer(struct inquiry *inquiry, struct strbuf *out);

void inquiry__clear(struct inquiry *inquiry);

answerer answer_roll;	       /* the threads, the CPUs and the losses that the index has so far */
answerer answer_process_names; /* those that only the whole capture can tell */
answerer answer_timeline;
answerer answer_span; /* the whole of the one that a thread is in at a time, and its syscall */

#endif
