/* The findings about endpoints. They take a pass, unless the capture has no sign of any. */
#ifndef WEFT_ANALYSIS_FINDINGS_NETWORK_H
#define WEFT_ANALYSIS_FINDINGS_NETWORK_H

#include "analysis/findings/findings.h"
#include "analysis/findings/socket_map.h"

/* All zeros is none. */
struct network_signs {
	struct socket_map connections;
	uint64_t retransmits;
	bool late_answer, full_queue;
	bool has_requests;
};

/* For such events. */
int network_signs__add(struct network_signs *signs, const struct model *model,
		       const struct event *event);
void network_signs__clear(struct network_signs *signs);

/* After all other findings are in the list. */
int find_network_faults(struct replay *replay, const struct network_signs *signs,
			struct finding_list *list);

#endif
