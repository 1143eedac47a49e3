/* Servers' requests that took far longer than the others of their endpoint. */
#ifndef WEFT_ANALYSIS_FINDINGS_SLOW_ENDPOINTS_H
#define WEFT_ANALYSIS_FINDINGS_SLOW_ENDPOINTS_H

#include "analysis/findings/address_map.h"
#include "analysis/findings/answers.h"
#include "analysis/findings/stalls.h"
#include "analysis/requests/request.h"

/* There is no finding unless a server was silent for this long. */
#define SILENCE_MIN_NS STALL_MIN_NS

/* All zeros is none. */
struct slow_endpoints {
	struct address_map endpoints;
	/* Both are of requests that the tracker has yet to give. */
	struct hashmap answers;	  /* by start and thread; only the early and the late ones */
	struct hashmap delegated; /* by id: the time of long calls to servers in the capture */
};

int slow_endpoints__add_answer(struct slow_endpoints *slow, const struct answer *answer);
int slow_endpoints__add_request(struct slow_endpoints *slow, const struct replay *replay,
				const struct request *request);
/* Adds those whose worst request no finding in the list explains. Call it last. */
int slow_endpoints__conclude(struct slow_endpoints *slow, struct finding_list *list);
void slow_endpoints__clear(struct slow_endpoints *slow);

/* Makes the request the worst incident, and its thread the victim. */
void finding__set_request(struct finding *finding, const struct request *request);

#endif
