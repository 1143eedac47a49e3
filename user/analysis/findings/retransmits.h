/* Endpoints on whose connections TCP had to send much again. */
#ifndef WEFT_ANALYSIS_FINDINGS_RETRANSMITS_H
#define WEFT_ANALYSIS_FINDINGS_RETRANSMITS_H

#include "analysis/findings/address_map.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/socket_map.h"
#include "analysis/requests/request.h"

#define RETRANSMITS_MIN 5

/* All zeros is none. */
struct retransmits {
	struct socket_map senders;
	struct address_map endpoints;
};

/* Takes any event. task may be NULL. */
int retransmits__add_event(struct retransmits *retransmits, const struct replay *replay,
			   const struct event *event, const struct task *task);
int retransmits__add_request(struct retransmits *retransmits, const struct replay *replay,
			     const struct request *request);
/* Leaves out an endpoint whose full accept queue is in the list. */
int retransmits__conclude(const struct retransmits *retransmits, struct finding_list *list);
void retransmits__clear(struct retransmits *retransmits);

#endif
