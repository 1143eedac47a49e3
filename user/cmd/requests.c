#include <errno.h>

#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "text/requests.h"

#define SHOWN_DEFAULT 10

enum {
	OPT_SLOWEST = OPT_OWN,
	OPT_ENDPOINT,
	OPT_ENDPOINTS,
};

struct requests_args {
	struct listing_opts listing;
	bool endpoints;
};

static int parse(void *ctx, int option, const char *value)
{
	struct requests_args *args = ctx;
	uint64_t most;

	args->endpoints |= option == OPT_ENDPOINTS;
	if (option == OPT_ENDPOINT)
		args->listing.endpoint = value;
	if (option != OPT_SLOWEST)
		return 0;
	if (parse_number(value, UINT32_MAX, &most) || !most)
		return log_error(-EINVAL, "--slowest: '%s' is not a number above 0", value);
	args->listing.most = most;
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	struct requests_args *args = ctx;
	const bool as_rows = reading__wants_rows(reading);
	struct listing listing;
	int err;

	if (!args->listing.most)
		args->listing.most = as_rows && !args->endpoints ? SIZE_MAX : SHOWN_DEFAULT;
	err = listing__make(&listing, &reading->replay, &args->listing);
	if (!err && args->endpoints)
		err = endpoints__tabulate(&listing.endpoints, reading->sink);
	else if (!err)
		err = as_rows ? listing__tabulate(&listing, reading->sink) :
				print_requests(stdout, &listing);
	listing__clear(&listing);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_SLOWEST, "slowest", "N", "list only the N slowest (10; all with --json or --csv)" },
	{ OPT_ENDPOINT, "endpoint", "GLOB", "only the requests to such a server's address" },
	{ OPT_ENDPOINTS, "endpoints", NULL, "a row for each endpoint instead" },
	{ 0 },
};

int cmd_requests(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft requests [OPTION...] [FILE]\n\n"
			"Sums up the requests of each endpoint, on TCP and Unix sockets, and lists the slowest.\n"
			"'weft why --request ID' follows one.",
		.examples = "  weft requests\n"
			    "  weft requests --endpoint '*:5432' --slowest 20\n"
			    "  weft requests --comm nginx --json\n",
		.options = options,
		.parse = parse,
		.orders_rows = true,
		.run = run,
	};
	struct requests_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
