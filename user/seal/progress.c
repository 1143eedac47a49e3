#include "seal/progress.h"

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "capture/stacks.h"

#define QUIET_NS   (500 * NSEC_PER_MSEC)
#define REFRESH_NS (100 * NSEC_PER_MSEC)

void progress__show(struct progress *progress, uint64_t done, uint64_t total)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (!progress->due_ns)
		progress->due_ns = now_ns + QUIET_NS;
	if (now_ns < progress->due_ns)
		return;
	progress->due_ns = now_ns + REFRESH_NS;
	if (total)
		log_status(STATUS_IN_LINE, "sealing %s: %u%%", format_counted(total, "event").text,
			   (unsigned int)(done * 100 / total));
}

/* A few in a thousand are not worth the user's attention. */
static bool is_worth_telling(uint64_t count, uint64_t total)
{
	return count * 200 >= total;
}

void sum_up_stacks(const struct copy_result *result)
{
	const unsigned int files_over_limit = result->files_over_limit;
	const uint64_t *counts = result->stacks;
	const char *const advice[STACK_ENDS] = {
		[END_TRUNCATED] =
			"beyond what was copied: on yet another stack, or too deep. For deep stacks, record with a larger --stack-size (perf: --call-graph dwarf,SIZE)",
		[END_NO_CFI] =
			"in code without unwind tables. Build it with them, or with frame pointers",
		[END_NO_FILE] =
			files_over_limit ?
				"in a file that weft could not open. See 'weft info --maps'" :
				"in a file that is missing or has changed, if only in its time where it has no build id; or at an address with no known mapping, as during an exec. See 'weft info --maps'",
		[END_BAD_FRAME] = "at a frame that its unwind table does not describe",
		[END_BAD_RUNTIME] =
			"where a runtime was changing its frames, or had them in memory that could not be read",
	};
	uint64_t total = 0, permille;

	for (enum stack_end end = 0; end < STACK_ENDS; end++)
		total += end == END_UNTOLD ? 0 : counts[end];
	if (files_over_limit)
		log_warning(
			"the limit on open files left %s unread, and their code has no names. Raise it with ulimit -n",
			format_counted(files_over_limit, "file").text);
	if (!total)
		return;
	/* Rounded down, so that 100% means every one. */
	permille = counts[END_ROOT] * 1000 / total;
	log_info("%s stack%s, %u.%u%% of them whole", format_count(total).text,
		 total == 1 ? "" : "s", (unsigned int)(permille / 10),
		 (unsigned int)(permille % 10));
	for (enum stack_end end = 0; end < STACK_ENDS; end++) {
		if (advice[end] && is_worth_telling(counts[end], total))
			log_info("  %s %s: %s", format_count(counts[end]).text,
				 stack_end__name(end), advice[end]);
	}
	if (is_worth_telling(result->unnamed, total))
		log_info(
			"  %s with [unnamed] frames: a runtime's code was gone before its name was read",
			format_count(result->unnamed).text);
}
