#include "analysis/findings/slow_endpoints.h"

#include <errno.h>
#include <string.h>

#include "base/histogram.h"

#define REQUESTS_MIN 10 /* to know what is usual */
#define TIMES_MEDIAN 20
/* Under saturation, or with several kinds of request, a long tail is usual too. */
#define TAIL_PERCENT 90
#define TIMES_TAIL   5
#define WORST_MIN_NS (2 * SILENCE_MIN_NS)

#define BAND_NS NSEC_PER_MSEC

/* Requests of about one length. What is slow is known only at the end. */
struct band {
	uint64_t count, total_ns;
};

/* The requests that have one ordinal on their connections: a handshake is held against others. */
struct cohort {
	struct histogram times;
	struct hashmap bands; /* of the suspects */
	struct request worst; /* of those */
};

struct served {
	struct cohort cohorts[EARLY_REQUESTS + 1];
};

static uint64_t key_of(uint64_t start_ns, task_id_t thread)
{
	return start_ns ^ (uint64_t)thread << 40;
}

int slow_endpoints__add_answer(struct slow_endpoints *slow, const struct answer *answer)
{
	struct answer *kept;

	if (answer->ordinal == EARLY_REQUESTS && answer->silent_ns < SILENCE_MIN_NS)
		return 0;
	kept = hashmap__obtain(&slow->answers, key_of(answer->asked_ns, answer->reader),
			       sizeof(*kept));
	if (!kept)
		return -ENOMEM;
	*kept = *answer;
	return 0;
}

/* The tracker gives a call before the request that it was made for. */
static int add_call(struct slow_endpoints *slow, const struct request *call)
{
	uint64_t *delegated_ns;

	if (!call->parent || !call->has_server || request__ns(call) < SILENCE_MIN_NS / 2)
		return 0;
	delegated_ns = hashmap__obtain(&slow->delegated, call->parent, sizeof(*delegated_ns));
	if (!delegated_ns)
		return -ENOMEM;
	*delegated_ns += request__ns(call);
	return 0;
}

/*
 * The time of an upload, a download or a subscription is not the server's, so most must lie between
 * the last read and the first write. Waits for a CPU have a finding of their own, and what a
 * backend took is judged at the backend.
 */
static bool is_suspect(const struct request *request, const struct answer *answer,
		       const uint64_t *delegated_ns)
{
	const uint64_t half_ns = request__ns(request) / 2;
	const uint64_t others_ns = request->parts[REQUEST_CPU_WAIT] +
				   (delegated_ns ? *delegated_ns : 0);

	return answer && answer->silent_ns >= MAX(half_ns, SILENCE_MIN_NS) && others_ns < half_ns;
}

/* The others only show what is usual. */
static bool is_slow_in_range(const struct replay *replay, const struct request *request)
{
	return MIN(request->end_ns, replay->to_ns) >=
	       MAX(request->start_ns, replay->from_ns) + SILENCE_MIN_NS;
}

static int add_served(struct slow_endpoints *slow, const struct replay *replay,
		      const struct request *request, const struct answer *answer,
		      const uint64_t *delegated_ns)
{
	const uint64_t ns = request__ns(request);
	struct served *served;
	struct cohort *cohort;
	struct band *band;

	if (request->state != REQUEST_ANSWERED || (answer && !answer->whole))
		return 0;
	served = address_map__obtain(&slow->endpoints, request__endpoint(request), sizeof(*served));
	if (!served)
		return -ENOMEM;
	cohort = &served->cohorts[answer ? answer->ordinal : EARLY_REQUESTS];
	if (is_suspect(request, answer, delegated_ns) && is_slow_in_range(replay, request)) {
		band = hashmap__obtain(&cohort->bands, ns / BAND_NS, sizeof(*band));
		if (!band)
			return -ENOMEM;
		band->count++;
		band->total_ns += ns;
		if (ns > request__ns(&cohort->worst))
			cohort->worst = *request;
	}
	return histogram__add(&cohort->times, ns);
}

int slow_endpoints__add_request(struct slow_endpoints *slow, const struct replay *replay,
				const struct request *request)
{
	uint64_t *delegated_ns;
	struct answer *answer;
	int err = 0;

	if (request->role == SOCKET_CLIENT)
		return add_call(slow, request);
	answer = hashmap__remove(&slow->answers, key_of(request->start_ns, request->thread.id));
	delegated_ns = hashmap__remove(&slow->delegated, request->id);
	if (replay__selects(replay, request->thread.id))
		err = add_served(slow, replay, request, answer, delegated_ns);
	free(answer);
	free(delegated_ns);
	return err;
}

void finding__set_request(struct finding *finding, const struct request *request)
{
	finding->request = request->id;
	finding->victim = request->thread;
	finding->worst = (struct incident){ request->start_ns, request->end_ns,
					    request__ns(request) };
	memcpy(finding->title, request->title, TITLE_SIZE);
	memcpy(finding->endpoint, request__endpoint(request), ADDRESS_SIZE);
}

static void add_cohort(struct finding *finding, struct cohort *cohort)
{
	const uint64_t usual_ns = histogram__percentile(&cohort->times, 50);
	const uint64_t least_ns =
		MAX(usual_ns * TIMES_MEDIAN,
		    histogram__percentile(&cohort->times, TAIL_PERCENT) * TIMES_TAIL);
	const uint64_t before = finding->count;

	if (cohort->times.count < REQUESTS_MIN)
		return;
	hashmap__for_each(&cohort->bands, entry) {
		const struct band *band = entry->value;

		if (band->total_ns / band->count < least_ns)
			continue;
		finding->count += band->count;
		finding->lost_ns += band->total_ns - band->count * usual_ns;
	}
	if (finding->count > before && request__ns(&cohort->worst) > finding->worst.lost_ns) {
		finding__set_request(finding, &cohort->worst);
		finding->usual_ns = usual_ns;
	}
}

static bool covers_most(const struct incident *part, const struct incident *whole)
{
	const uint64_t from_ns = MAX(part->from_ns, whole->from_ns);
	const uint64_t to_ns = MIN(part->to_ns, whole->to_ns);

	return to_ns > from_ns && to_ns - from_ns > (whole->to_ns - whole->from_ns) / 2;
}

/*
 * Another finding explains it if that has the same time in the same process. So does a slow request
 * that lies within it, which is its backend's even where the tracker could not link the two.
 */
static bool is_explained(const struct finding *own, const struct finding_list *list)
{
	vec__for_each(&list->findings, other) {
		const bool within = other->worst.from_ns > own->worst.from_ns &&
				    other->worst.to_ns <= own->worst.to_ns;

		if (!covers_most(&other->worst, &own->worst))
			continue;
		if (other->kind == FINDING_SLOW_ENDPOINT ? within :
							   other->victim.pid == own->victim.pid)
			return true;
	}
	return false;
}

/*
 * A slow request is a symptom, and a finding tells the time of only its worst incident. So it ranks
 * below each that lost enough to be its cause, or whose loss is not known.
 */
static uint64_t cost_of(const struct finding *own, const struct finding_list *list)
{
	uint64_t cost = own->lost_ns * duty__weight(DUTY_ANSWERS);

	vec__for_each(&list->findings, other) {
		if (finding__is_of_endpoint(other) || other->lost_ns >= own->worst.lost_ns / 2)
			cost = MIN(cost, other->cost - 1);
	}
	return cost;
}

int slow_endpoints__conclude(struct slow_endpoints *slow, struct finding_list *list)
{
	struct finding_list found = { 0 };
	int err = 0;

	vec__for_each(&slow->endpoints.records, record) {
		struct finding finding = finding__of_endpoint(FINDING_SLOW_ENDPOINT);
		struct served *served = *record;

		for (size_t i = 0; i < ARRAY_SIZE(served->cohorts); i++)
			add_cohort(&finding, &served->cohorts[i]);
		finding.cost = cost_of(&finding, list);
		if (!err && finding.worst.lost_ns >= WORST_MIN_NS)
			err = vec__push(&found.findings, finding);
	}
	vec__for_each(&found.findings, finding) {
		if (!err && !is_explained(finding, &found) && !is_explained(finding, list))
			err = vec__push(&list->findings, *finding);
	}
	vec__free(&found.findings);
	return err;
}

void slow_endpoints__clear(struct slow_endpoints *slow)
{
	vec__for_each(&slow->endpoints.records, record) {
		struct served *served = *record;

		for (size_t i = 0; i < ARRAY_SIZE(served->cohorts); i++) {
			histogram__clear(&served->cohorts[i].times);
			hashmap__clear(&served->cohorts[i].bands, free);
		}
	}
	address_map__clear(&slow->endpoints);
	hashmap__clear(&slow->answers, free);
	hashmap__clear(&slow->delegated, free);
}
