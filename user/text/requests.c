#include "text/requests.h"

#include <inttypes.h>

#include "base/escape.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define ENDPOINTS_MAX 12
#define MARGIN	      11

struct page {
	const struct replay *replay;
	struct strbuf out, text;
	uint64_t first_id;
};

static void add_mean(struct page *page, const struct endpoint *endpoint, const char *lead,
		     struct request_mean mean)
{
	static const char *const parts[REQUEST_PARTS] = {
		[REQUEST_WORK] = "on a CPU",
		[REQUEST_CPU_WAIT] = "waiting for one",
		[REQUEST_CHILDREN] = "in calls to others",
		[REQUEST_REST] = "in other waits",
	};
	uint64_t total_ns = 0;
	const char *joint = "";

	for (enum request_part part = 0; part < REQUEST_PARTS; part++)
		total_ns += mean.parts[part];
	strbuf__printf(&page->out, "  %-*s", MARGIN - 2, lead);
	for (enum request_part part = 0; part < REQUEST_PARTS; part++) {
		if (mean.parts[part] * 50 < total_ns)
			continue;
		strbuf__printf(&page->text, "%s%s %s", joint,
			       format_duration(mean.parts[part]).text, parts[part]);
		joint = ", ";
	}
	if (mean.queue_ns && mean.queue_ns * 50 >= total_ns)
		strbuf__printf(&page->text, "; queued for %s%s before",
			       endpoint->has_inexact_queues ? "at least " : "",
			       format_duration(mean.queue_ns).text);
	wrap_paragraph(&page->out, &page->text, MARGIN);
}

static void add_endpoint(struct page *page, struct endpoint *endpoint)
{
	const struct request *slowest = &endpoint->slowest;

	strbuf__printf(&page->text, "%s %s %s: %s", task_label__shown(&slowest->thread),
		       slowest->role == SOCKET_SERVER ? "serves" : "calls",
		       request__endpoint(slowest),
		       format_counted(endpoint->times.count, "request").text);
	if (endpoint->times.count)
		strbuf__printf(&page->text, ", median %s, p99 %s, max %s",
			       format_duration(histogram__percentile(&endpoint->times, 50)).text,
			       format_duration(histogram__percentile(&endpoint->times, 99)).text,
			       format_duration(endpoint->times.max).text);
	for (enum request_state state = REQUEST_UNANSWERED; state < REQUEST_STATES; state++) {
		if (endpoint->by_state[state])
			strbuf__printf(&page->text, "; %s %s",
				       format_count(endpoint->by_state[state]).text,
				       request_state__name(state));
	}
	if (endpoint->retransmits)
		strbuf__printf(&page->text, "; %s",
			       format_counted(endpoint->retransmits, "retransmit").text);
	wrap_paragraph(&page->out, &page->text, 0);
	if (slowest->role != SOCKET_SERVER || !endpoint->times.count)
		return;
	add_mean(page, endpoint, "typical", endpoint__typical(endpoint));
	add_mean(page, endpoint, "slow", endpoint__slow(endpoint));
}

/* A lower bound of 0 tells nothing. */
static struct short_text format_queue(const struct request *request)
{
	struct short_text queue = { "-" };

	if (request->queue_exact)
		return format_duration(request->queue_ns);
	if (request->queue_known && request->queue_ns)
		snprintf(queue.text, sizeof(queue.text), ">=%.16s",
			 format_duration(request->queue_ns).text);
	return queue;
}

static int add_request(void *ctx, const void *record)
{
	const struct request *request = record;
	struct page *page = ctx;

	if (!request__is_known(request))
		return 0;
	if (!page->first_id) {
		page->first_id = request->id;
		strbuf__printf(&page->out, "\n%8s %8s  %12s  %-12s  %s\n", "TIME", "QUEUED", "ID",
			       "START", "REQUEST");
	}
	strbuf__printf(&page->out, "%8s %8s  %12" PRIu64 "  ",
		       format_duration(request__ns(request)).text, format_queue(request).text,
		       request->id);
	replay__add_time(page->replay, request->start_ns, &page->out);
	strbuf__printf(&page->text, "%s %s %s", task_label__shown(&request->thread),
		       request->role == SOCKET_SERVER ? "serves" : "calls",
		       request__endpoint(request));
	if (request->state != REQUEST_ANSWERED)
		strbuf__printf(&page->text, " (%s)", request_state__name(request->state));
	strbuf__puts(&page->out, "   ");
	escape__terminal_ends(&page->out, strbuf__text(&page->text), SCREEN_COLUMNS - 48);
	strbuf__putc(&page->out, '\n');
	page->text.size = 0;
	return 0;
}

int print_requests(FILE *file, struct listing *listing)
{
	const size_t count = listing->endpoints.list.count;
	struct page page = { listing->replay };
	int err;

	if (!count)
		strbuf__puts(&page.out, "No request was seen in this range.\n");
	for (size_t i = 0; i < MIN(count, ENDPOINTS_MAX); i++)
		add_endpoint(&page, &listing->endpoints.list.items[i]);
	if (count > ENDPOINTS_MAX)
		strbuf__printf(&page.out, "+ %zu more: see --endpoints\n", count - ENDPOINTS_MAX);
	err = listing__visit(listing, add_request, &page);
	if (page.first_id) {
		strbuf__printf(&page.out, "\nweft why --request %" PRIu64 " ", page.first_id);
		escape__shell_path(&page.out, listing->replay->capture->path);
		strbuf__puts(&page.out, "  # the slowest\n");
	}
	if (!err)
		err = page.text.err ?: print_text(file, &page.out);
	strbuf__free(&page.out);
	strbuf__free(&page.text);
	return err;
}
