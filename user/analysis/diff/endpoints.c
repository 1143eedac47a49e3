/* The changes of endpoints: the time that their requests took in all, and each. */
#include <errno.h>

#include "analysis/diff/collect.h"
#include "analysis/reports/range_requests.h"
#include "base/histogram.h"

struct endpoint {
	const char *address;
	struct amount amounts[SOCKET_CLIENT + 1];
	struct histogram durations[SOCKET_CLIENT + 1];
};

struct pass {
	const struct adder *adder;
	struct hashmap endpoints; /* by where the comparison keeps the address */
};

static void endpoint__delete(void *value)
{
	struct endpoint *endpoint = value;

	for (size_t i = 0; i < ARRAY_SIZE(endpoint->durations); i++)
		histogram__clear(&endpoint->durations[i]);
	free(endpoint);
}

static int on_request(void *ctx, const struct request *request)
{
	struct pass *pass = ctx;
	const char *address = interner__string(&pass->adder->comparison->names,
					       request__endpoint(request));
	struct endpoint *endpoint;
	struct amount *amount;

	if (!address)
		return -ENOMEM;
	endpoint = hashmap__obtain(&pass->endpoints, (uintptr_t)address, sizeof(*endpoint));
	if (!endpoint)
		return -ENOMEM;
	endpoint->address = address;
	amount = &endpoint->amounts[request->role];
	amount->untimed += !request__is_known(request);
	if (request->state != REQUEST_ANSWERED)
		return 0;
	amount->ns += request__ns(request);
	amount->count++;
	return histogram__add(&endpoint->durations[request->role], request__ns(request));
}

static int add_role(const struct adder *adder, struct endpoint *endpoint, enum socket_role role)
{
	struct amount amount = endpoint->amounts[role];
	const uint64_t values[STATISTICS] = {
		[STATISTIC_MEAN] = amount.ns / MAX(amount.count, 1),
		[STATISTIC_P50] = histogram__percentile(&endpoint->durations[role], 50),
		[STATISTIC_P99] = histogram__percentile(&endpoint->durations[role], 99),
	};
	struct change about = { CHANGE_ENDPOINT, endpoint->address, .role = role,
				.families = FAMILY_NET };
	int err = adder__add(adder, &about, amount);

	adder->run->requests[role] += amount.count;
	adder->run->untimed[role] += amount.untimed;
	about.kind = CHANGE_LATENCY;
	for (; !err && amount.count && about.statistic < STATISTICS; about.statistic++) {
		amount.ns = values[about.statistic];
		err = adder__add(adder, &about, amount);
	}
	return err;
}

int add_endpoints(const struct adder *adder)
{
	struct pass pass = { adder };
	int err = range_requests__visit(adder->run->replay, on_request, &pass);

	hashmap__for_each(&pass.endpoints, entry) {
		for (enum socket_role role = 0; !err && role <= SOCKET_CLIENT; role++)
			err = add_role(adder, entry->value, role);
	}
	hashmap__clear(&pass.endpoints, endpoint__delete);
	return err;
}
