#include "import/folded/folded.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/strbuf.h"

#define KERNEL_MARK "_[k]"

struct reading {
	struct flame *flame;
	bool is_off_cpu;
	struct strbuf name;
};

static void add_time(struct reading *reading, uint32_t place, uint64_t ns)
{
	struct flame_node *node = &reading->flame->nodes.items[place];

	node->total_ns[AFTER] += ns;
	node->off_cpu_ns += reading->is_off_cpu ? ns : 0;
}

static int descend(struct reading *reading, struct slice name, uint32_t *place)
{
	struct frame frame = { 0 };

	if (slice__ends_with(name, KERNEL_MARK)) {
		name.end -= strlen(KERNEL_MARK);
		frame.flags = FRAME_KERNEL;
	}
	reading->name.size = 0;
	strbuf__add(&reading->name, name.start, slice__size(name));
	frame.function = strbuf__text(&reading->name);
	return reading->name.err ?: flame__descend(reading->flame, &frame, place);
}

static int add_stack(struct reading *reading, struct slice frames, uint64_t ns)
{
	uint32_t place = 0;

	add_time(reading, place, ns);
	for (const char *end = frames.start; end != frames.end;
	     frames.start = end + (end != frames.end)) {
		int err;

		end = memchr(frames.start, ';', slice__size(frames)) ?: frames.end;
		err = descend(reading, (struct slice){ frames.start, end }, &place);
		if (err)
			return err;
		add_time(reading, place, ns);
	}
	reading->flame->nodes.items[place].self_ns[AFTER] += ns;
	return 0;
}

/* Returns the problem, or NULL. */
static const char *split(const struct input_line *line, struct slice *frames, uint64_t *ns)
{
	struct slice number = *frames = slice__trim(line->text);
	size_t depth = 0;

	if (line->too_long)
		return "it is too long";
	if (memchr(frames->start, '\0', slice__size(*frames)))
		return "it is not text in UTF-8";
	if (memchr(frames->start, '\r', slice__size(*frames)))
		return "lines must end in LF or CRLF, and not in CR alone";
	for (number.start = number.end;
	     number.start != frames->start && !isblank((unsigned char)number.start[-1]);)
		number.start--;
	*frames = slice__trim((struct slice){ frames->start, number.start });
	if (slice__is_empty(*frames) || !slice__take_decimal(&number, ns) ||
	    !slice__is_empty(number))
		return "expected FRAME;FRAME;... and then a whole number";
	for (const char *at = frames->start; at != frames->end; at++)
		depth += *at == ';';
	return depth < PATH_DEPTH_MAX ? NULL : "it has more than 4,096 frames";
}

int folded__read(struct lines *lines, bool is_off_cpu, struct flame *flame)
{
	struct reading reading = { flame, is_off_cpu };
	struct input_line line;
	int err = vec__push(&flame->nodes, (struct flame_node){ "all", FRAME_NOTE });

	while (!err && (err = lines__next(lines, &line)) > 0) {
		struct slice frames;
		const char *problem;
		uint64_t ns = 0;

		err = 0;
		if (slice__is_empty(slice__trim(line.text)))
			continue;
		problem = split(&line, &frames, &ns);
		if (!problem && ns > INT64_MAX - flame->nodes.items[0].total_ns[AFTER])
			problem = "the times add up to more than 292 years";
		err = problem ? log_error(-EBADMSG, "%s: cannot read line %" PRIu64 ": %s",
					  lines__name(lines), line.number, problem) :
				add_stack(&reading, frames, ns);
	}
	strbuf__free(&reading.name);
	if (!err && flame->nodes.count == 1)
		return log_error(-ENODATA, "%s holds no stacks", lines__name(lines));
	return err;
}
