/* Makes a piece of a task's span, with the syscall, trap or interrupt that it lies in. */
#ifndef WEFT_EXPORT_HTML_SPAN_PIECE_H
#define WEFT_EXPORT_HTML_SPAN_PIECE_H

#include "export/html/piece.h"

/* A mode's exit ends a span, which is told after the task has left the mode. All zeros is none. */
struct left_modes {
	uint64_t call_ns, inner_ns; /* when each was left */
	uint32_t syscall;
	bool has_result;
	int64_t result;
	struct resource subject;
	uint64_t inner; /* as DETAIL_INNER */
};

/* For each mode_span of the task. */
void left_modes__note(struct left_modes *left, const struct mode_span *span);

void piece__set_call(struct piece *piece, uint32_t syscall, const struct resource *subject);

/* For its task_span. The holders come from the span's holds, if it has any. */
int piece__of_span(struct piece *piece, const struct task *task, const struct span *span,
		   const struct left_modes *left);

#endif
