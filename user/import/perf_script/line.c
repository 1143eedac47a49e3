/*
 * perf prints the columns that it was asked for, always in this order:
 *
 *   [NAME] [PID/]TID [[CPU]] [MISC] [TIME:] [PERIOD] [EVENT:] FLAGS PLACE => PLACE [IPC] [INSN]
 *
 * where a place is ADDRESS [SYMBOL[+0xOFFSET]] [(DSO)]. Nothing is quoted, and names, symbols and
 * paths may hold anything.
 */
#include "import/perf_script/line.h"

#include "base/util.h"

#define DIGITS	      "0123456789"
#define BRANCH_PERIOD "1"
#define TIME_DECIMALS 9
#define SECONDS_MAX   (INT64_MAX / NSEC_PER_SEC)
#define ARROW	      " => "
#define ARROWS_MAX    16 /* bounds the work on a line that has little else */

/* A branch's flags as one letter each, which perf prints for a set that it has no name for. */
#define FLAG_LETTERS "bcrosyiABExghDtmn"

struct flag_name {
	const char *name;
	enum branch_kind kind;
};

/* A guest is no part of its host thread's stack: for that thread, the trace pauses. */
static const struct flag_name flag_names[] = {
	{ "jcc", BRANCH_JUMP },		 { "jmp", BRANCH_JUMP },
	{ "call", BRANCH_CALL },	 { "return", BRANCH_RETURN },
	{ "syscall", BRANCH_INTERRUPT }, { "sysret", BRANCH_RESUME },
	{ "int", BRANCH_INTERRUPT },	 { "hw int", BRANCH_INTERRUPT },
	{ "iret", BRANCH_RESUME },	 { "async", BRANCH_JUMP },
	{ "tx abrt", BRANCH_JUMP },	 { "br miss", BRANCH_JUMP },
	{ "vmentry", BRANCH_TRACE_END }, { "vmexit", BRANCH_TRACE_BEGIN },
};

struct flags {
	enum branch_kind kind;
	bool begins, ends; /* the trace */
	bool not_taken;
};

static bool take_hex_word(struct slice *text, uint64_t *value)
{
	struct slice word = slice__take_word(text);

	return slice__take_hex(&word, value) && slice__is_empty(word);
}

static bool starts_with_address(struct slice text)
{
	uint64_t address;

	return take_hex_word(&text, &address);
}

static bool take_id(struct slice *text, uint32_t *id)
{
	uint64_t value = TRACE_ID_UNKNOWN;

	if (!slice__take(text, "-1") && (!slice__take_decimal(text, &value) || value > INT32_MAX))
		return false;
	*id = (uint32_t)value;
	return true;
}

static bool parse_ids(struct slice word, struct trace_thread *thread)
{
	if (!take_id(&word, &thread->pid))
		return false;
	thread->tid = thread->pid;
	if (!slice__take(&word, "/"))
		thread->pid = TRACE_ID_UNKNOWN;
	else if (!take_id(&word, &thread->tid))
		return false;
	return slice__is_empty(word);
}

static uint16_t known_cpu(uint64_t cpu)
{
	return cpu < CPUS_MAX ? (uint16_t)cpu : CPU_NONE;
}

static bool parse_cpu(struct slice word, uint16_t *cpu)
{
	uint64_t value = CPU_NONE;

	if (!slice__take(&word, "[") ||
	    !(slice__take(&word, "-01") || slice__take_decimal(&word, &value)) ||
	    !slice__equals(word, "]"))
		return false;
	*cpu = known_cpu(value);
	return true;
}

static bool parse_time(struct slice word, uint64_t *ns)
{
	uint64_t seconds, fraction;
	size_t decimals;

	if (!slice__take_decimal(&word, &seconds) || seconds >= SECONDS_MAX ||
	    !slice__take(&word, "."))
		return false;
	decimals = slice__size(word) - 1;
	if (!slice__take_decimal(&word, &fraction) || !slice__equals(word, ":") ||
	    decimals > TIME_DECIMALS)
		return false;
	for (; decimals < TIME_DECIMALS; decimals++)
		fraction *= 10;
	*ns = seconds * NSEC_PER_SEC + fraction;
	return true;
}

static bool is_event(struct slice word)
{
	return slice__size(word) > 1 && word.end[-1] == ':' &&
	       !slice__has_only((struct slice){ word.start, word.start + 1 }, DIGITS);
}

static bool take_flag_name(struct slice *text, struct flags *flags)
{
	for (size_t i = 0; i < ARRAY_SIZE(flag_names); i++) {
		struct slice rest = *text;

		if (!slice__take(&rest, flag_names[i].name))
			continue;
		/* What befell the branch, as in jcc/miss,not_taken/ */
		if (slice__starts_with(rest, "/"))
			flags->not_taken = slice__find(slice__take_word(&rest), "not_taken");
		if (slice__is_empty(rest) || *rest.start == ' ' || *rest.start == '\t') {
			flags->kind = flag_names[i].kind;
			*text = rest;
			return true;
		}
	}
	return false;
}

static bool take_flag_letters(struct slice *text, struct flags *flags)
{
	struct slice rest = *text;
	const struct slice word = slice__take_word(&rest);
	const bool crosses_modes = slice__find(word, "s") || slice__find(word, "i");

	if (!slice__starts_with(word, "b") || !slice__has_only(word, FLAG_LETTERS) ||
	    !starts_with_address(rest))
		return false;
	flags->begins = slice__find(word, "B") || slice__find(word, "h");
	flags->ends = slice__find(word, "E");
	if (slice__find(word, "g"))
		flags->kind = BRANCH_TRACE_END;
	else if (slice__find(word, "c"))
		flags->kind = crosses_modes ? BRANCH_INTERRUPT : BRANCH_CALL;
	else if (slice__find(word, "r"))
		flags->kind = crosses_modes ? BRANCH_RESUME : BRANCH_RETURN;
	*text = rest;
	return true;
}

static bool take_flags(struct slice *text, struct flags *flags)
{
	struct slice rest = slice__trim(*text), state;

	*flags = (struct flags){ .kind = BRANCH_JUMP };
	flags->begins = slice__take(&rest, "tr strt");
	flags->ends = slice__take(&rest, "tr end");
	rest = slice__trim(rest);
	if (!take_flag_name(&rest, flags) && !flags->begins && !flags->ends &&
	    !take_flag_letters(&rest, flags))
		return false;
	*text = rest;
	/* In a transaction, or with interrupts disabled or toggled. */
	state = slice__take_word(&rest);
	if (slice__starts_with(state, "(") && slice__has_only(state, "(xDt)"))
		*text = rest;
	return true;
}

/* Without a time, which BTS lacks, only what follows tells the ids from a number in the name. */
static bool starts_timeless_branch(struct slice text)
{
	struct slice rest = text;
	struct flags flags;

	if (slice__equals(slice__take_word(&rest), BRANCH_PERIOD))
		text = rest;
	rest = text;
	if (slice__starts_with(slice__take_word(&rest), "branches:"))
		return true;
	return take_flags(&text, &flags) && starts_with_address(text);
}

/* Takes the columns from the ids to the time. */
static bool take_ids_and_time(struct slice *text, struct trace_branch *branch)
{
	struct slice rest = *text, after, word;

	if (!parse_ids(slice__take_word(&rest), &branch->thread))
		return false;
	branch->thread.cpu = CPU_NONE;
	after = rest;
	word = slice__take_word(&after);
	if (parse_cpu(word, &branch->thread.cpu)) {
		rest = after;
		word = slice__take_word(&after);
	}
	if (slice__has_only(word, "KUHGgMESp")) {
		rest = after;
		word = slice__take_word(&after);
	}
	branch->has_time = parse_time(word, &branch->time_ns);
	if (!branch->has_time && !starts_timeless_branch(rest))
		return false;
	*text = branch->has_time ? after : rest;
	return true;
}

/* The name is whatever comes before the first word from which the other columns can be read. */
static bool take_head(struct slice *text, struct trace_branch *branch)
{
	for (struct slice rest = *text; !slice__is_empty(rest);) {
		const struct slice name = { text->start, rest.start };

		if (take_ids_and_time(&rest, branch)) {
			branch->thread.name = slice__trim(name);
			*text = rest;
			return true;
		}
		/* No name is this long, and the time of a broken line must not pass for one. */
		if (slice__take_word(&rest).end - text->start > 4L * COMM_SIZE)
			break;
	}
	return false;
}

/* The symbol ends at its offset. That is surer than parentheses, which a path need not pair. */
static bool split_at_offset(struct slice text, struct trace_place *place)
{
	for (const char *plus; (plus = slice__find(text, "+0x"));) {
		text.start = plus + strlen("+0x");
		if (!slice__take_hex(&text, &place->offset))
			continue;
		if (slice__starts_with(text, " (") && text.end[-1] == ')')
			place->binary = (struct slice){ text.start + 2, text.end - 1 };
		else if (!slice__is_empty(text))
			continue;
		place->symbol.end = plus;
		return true;
	}
	return false;
}

/* A signature's parentheses follow its name at once; those of a path stand apart. */
static void split_at_parentheses(struct slice text, struct trace_place *place)
{
	size_t depth = 0;

	if (slice__is_empty(text) || text.end[-1] != ')')
		return;
	for (const char *after = text.end; after > text.start; after--) {
		const char *at = after - 1;

		depth += *at == ')';
		if (*at != '(' || --depth)
			continue;
		if (at == text.start || at[-1] == ' ') {
			place->binary = (struct slice){ after, text.end - 1 };
			place->symbol = slice__trim((struct slice){ text.start, at });
		}
		return;
	}
}

/* With -F +dsoff, the path has an offset of its own. */
static void drop_binary_offset(struct slice *binary)
{
	const char *plus = slice__find(*binary, "+0x");

	if (plus && slice__has_only((struct slice){ plus + 3, binary->end }, DIGITS "abcdef"))
		binary->end = plus;
}

static bool parse_place(struct slice text, struct trace_place *place)
{
	*place = (struct trace_place){ .binary = { text.end, text.end } };
	if (!take_hex_word(&text, &place->address))
		return false;
	place->symbol = slice__trim(text);
	place->has_offset = split_at_offset(place->symbol, place);
	if (!place->has_offset)
		split_at_parentheses(place->symbol, place);
	drop_binary_offset(&place->binary);
	return true;
}

static bool is_unknown(struct slice name)
{
	return slice__equals(name, "[unknown]");
}

/* Both places have the same columns, unless the line was cut short or split at the wrong arrow. */
static bool are_alike(const struct trace_place *from, const struct trace_place *to)
{
	return slice__is_empty(from->symbol) == slice__is_empty(to->symbol) &&
	       slice__is_empty(from->binary) == slice__is_empty(to->binary) &&
	       (from->has_offset == to->has_offset || is_unknown(from->symbol) ||
		is_unknown(to->symbol));
}

static void forget_unknown(struct trace_place *place)
{
	if (is_unknown(place->symbol))
		place->symbol.end = place->symbol.start;
	if (is_unknown(place->binary))
		place->binary.end = place->binary.start;
}

static struct slice without_last_columns(struct slice text)
{
	static const char *const marks[] = { " \t", "\t\t", " IPC: ", " ilen: ", " insn: " };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		text.end = slice__find(text, marks[i]) ?: text.end;
	return text;
}

static bool parse_places(struct slice text, struct trace_branch *branch)
{
	struct slice rest = text;

	for (unsigned int i = 0; i < ARROWS_MAX; i++) {
		const char *arrow = slice__find(rest, ARROW);

		if (!arrow)
			break;
		rest.start = arrow + strlen(ARROW);
		if (parse_place((struct slice){ text.start, arrow }, &branch->from) &&
		    parse_place(without_last_columns(slice__trim(rest)), &branch->to) &&
		    are_alike(&branch->from, &branch->to)) {
			forget_unknown(&branch->from);
			forget_unknown(&branch->to);
			return true;
		}
	}
	return false;
}

bool perf_place__parse(struct trace_place *place, struct slice text)
{
	if (!parse_place(without_last_columns(slice__trim(text)), place))
		return false;
	forget_unknown(place);
	return true;
}

/* Some versions of perf print a bare start or end of the trace as a jump, from or to 0. */
static void apply_flags(struct trace_branch *branch, const struct flags *flags)
{
	if (flags->begins)
		branch->kind = BRANCH_TRACE_BEGIN;
	else if (flags->ends && flags->kind == BRANCH_JUMP && !branch->to.address)
		branch->kind = BRANCH_TRACE_END;
	else
		branch->kind = flags->kind;
	branch->ends_trace = flags->ends && branch->kind != BRANCH_TRACE_END;
}

/* Takes the period and the event. The result is empty without an event column. */
static struct slice take_event(struct slice *text)
{
	struct slice rest = *text, word = slice__take_word(&rest);
	struct flags flags;

	if (slice__has_only(word, DIGITS)) {
		if (take_flags(&(struct slice){ rest.start, rest.end }, &flags) ||
		    starts_with_address(rest))
			*text = rest;
		word = slice__take_word(&rest);
	}
	if (!is_event(word))
		return (struct slice){ text->start, text->start };
	*text = rest;
	return word;
}

/* Without an event column, another event shows only in having something to say and no arrow. */
static bool is_other_event(struct slice event, struct slice rest, bool has_flags)
{
	if (!slice__is_empty(event))
		return !slice__starts_with(event, "branches:");
	if (slice__equals(slice__take_word(&rest), BRANCH_PERIOD))
		slice__take_word(&rest);
	return !has_flags && !slice__is_empty(rest) && !slice__find(rest, ARROW) &&
	       !slice__find(rest, "branches");
}

static enum perf_line_kind parse_body(struct perf_line *line, struct slice text)
{
	const struct slice event = take_event(&text);
	struct flags flags;
	const bool has_flags = take_flags(&text, &flags);
	const bool has_places = parse_places(text, &line->branch);

	if (has_flags && has_places) {
		apply_flags(&line->branch, &flags);
		if (line->branch.thread.pid == TRACE_ID_UNKNOWN)
			line->branch.thread.pid = line->branch.thread.tid;
		return flags.not_taken ? PERF_LINE_OTHER_EVENT : PERF_LINE_BRANCH;
	}
	if (is_other_event(event, text, has_flags))
		return PERF_LINE_OTHER_EVENT;
	line->problem = has_flags ? "expected 'ADDRESS SYMBOL => ADDRESS SYMBOL' after the flags" :
				    "expected a branch's flags, such as 'call' or 'jcc'";
	return has_places ? PERF_LINE_NO_FLAGS : PERF_LINE_BAD;
}

static bool find_id(struct slice text, const char *label, uint32_t *id)
{
	text.start = slice__find(text, label);
	return text.start && slice__take(&text, label) && take_id(&text, id);
}

/* instruction trace error type 1 time 47170.086912826 cpu -1 pid 29 tid 29 ip 0x7730 code 7: ... */
static bool parse_error(struct perf_line *line, struct slice text)
{
	struct trace_thread *thread = &line->branch.thread;
	uint32_t cpu = TRACE_ID_UNKNOWN;

	if (!slice__starts_with(text, "instruction trace error") &&
	    !slice__starts_with(text, "unknown AUX error"))
		return false;
	line->has_thread = find_id(text, " cpu ", &cpu) && find_id(text, " pid ", &thread->pid) &&
			   find_id(text, " tid ", &thread->tid);
	thread->cpu = known_cpu(cpu);
	return true;
}

static enum perf_line_kind parse(struct perf_line *line, struct slice text)
{
	if (slice__is_empty(text))
		return PERF_LINE_NOTHING;
	if (memchr(text.start, '\0', slice__size(text))) {
		line->problem = "it is not text";
		return PERF_LINE_BAD;
	}
	if (memchr(text.start, '\r', slice__size(text))) {
		line->problem = "lines must end in LF or CRLF, not in CR alone";
		return PERF_LINE_BAD;
	}
	if (parse_error(line, text))
		return PERF_LINE_ERROR;
	line->has_thread = take_head(&text, &line->branch);
	line->body = slice__trim(text);
	if (line->has_thread)
		return slice__starts_with(line->body, "PERF_RECORD_") ? PERF_LINE_OTHER_EVENT :
									parse_body(line, text);
	line->problem = "expected a thread's id and a time, as from -F +tid,+time";
	if (slice__starts_with(text, "#"))
		return PERF_LINE_NOTHING;
	if (slice__find(text, "PERF_RECORD_"))
		return PERF_LINE_OTHER_EVENT;
	return starts_with_address(text) && !slice__find(text, ARROW) ? PERF_LINE_FRAME :
									PERF_LINE_BAD;
}

void perf_line__parse(struct perf_line *line, struct slice text)
{
	*line = (struct perf_line){ 0 };
	/* A thread's name may start with # too, but perf pads that column on the left. */
	if (!slice__starts_with(text, "# "))
		line->kind = parse(line, slice__trim(text));
}
