#include "export/html/piece.h"

#include "base/util.h"

/* In the place of a state. */
#define CODE_MERGED STATES
#define CODE_GAP    (STATES + 1)
#define CODES	    16

/* The digits are the 64 characters from this one on, but for the backslash, which JSON escapes. */
#define DIGIT_0		  '?'
#define FOR_BACKSLASH	  '>'
#define DIGIT_BITS	  5
#define DIGIT_GOES_ON	  (1U << DIGIT_BITS)
#define NUMBER_DIGITS_MAX 13

#define RESULT_MAX (INT64_C(1) << 51)

_Static_assert(CODE_GAP < CODES, "no room");

/* From 1 on: 0, -1, 1, -2 and so forth. */
void piece__set_result(struct piece *piece, int64_t result)
{
	if (result > -RESULT_MAX && result < RESULT_MAX)
		piece->details[DETAIL_RESULT] = (uint64_t)(result < 0 ? -2 * result :
									2 * result + 1);
}

static void add_times(struct state_times *times, const struct piece *piece)
{
	if (piece->spans == 1) {
		times->ns[piece->state] += piece->ns;
		return;
	}
	for (enum state state = 0; state < STATES; state++)
		times->ns[state] += piece->times.ns[state];
}

void piece__absorb(struct piece *piece, const struct piece *next)
{
	const uint64_t task = (next->ns > piece->ns ? next : piece)->details[DETAIL_TASK];
	const bool mixed = piece->details[DETAIL_TASK] != next->details[DETAIL_TASK] ||
			   (piece->details[DETAIL_FLAGS] | next->details[DETAIL_FLAGS]) &
				   PIECE_MIXED;

	if (piece->spans == 1) {
		piece->times = (struct state_times){ 0 };
		piece->times.ns[piece->state] = piece->ns;
		memset(piece->details, 0, sizeof(piece->details));
	}
	add_times(&piece->times, next);
	piece->ns += next->ns;
	piece->spans += next->spans;
	piece->details[DETAIL_TASK] = task;
	piece->details[DETAIL_FLAGS] = mixed ? PIECE_MIXED : 0;
}

void piece__write_number(uint64_t number, struct strbuf *out)
{
	if (!strbuf__reserve(out, NUMBER_DIGITS_MAX))
		return;
	do {
		const uint64_t rest = number >> DIGIT_BITS;
		const char digit =
			(char)(DIGIT_0 + number % DIGIT_GOES_ON + (rest ? DIGIT_GOES_ON : 0));

		out->data[out->size++] = (char)(digit == '\\' ? FOR_BACKSLASH : digit);
		number = rest;
	} while (number);
}

uint64_t piece_reader__number(struct piece_reader *reader)
{
	uint64_t number = 0;

	for (unsigned int shift = 0;; shift += DIGIT_BITS) {
		const char text = *reader->next++;
		const uint64_t digit = (uint64_t)((text == FOR_BACKSLASH ? '\\' : text) - DIGIT_0);

		number |= digit % DIGIT_GOES_ON << shift;
		if (digit < DIGIT_GOES_ON)
			return number;
	}
}

static uint64_t mask_of(const uint64_t *numbers, size_t count)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < count; i++)
		mask |= (uint64_t)(numbers[i] != 0) << i;
	return mask;
}

static void write_masked(const uint64_t *numbers, uint64_t mask, struct strbuf *out)
{
	for (; mask; mask &= mask - 1)
		piece__write_number(numbers[__builtin_ctzll(mask)], out);
}

static void read_masked(struct piece_reader *reader, uint64_t *numbers, uint64_t mask)
{
	for (; mask; mask &= mask - 1)
		numbers[__builtin_ctzll(mask)] = piece_reader__number(reader);
}

static unsigned int code_of(const struct piece *piece)
{
	if (piece->spans == 1)
		return piece->state;
	return piece->spans ? CODE_MERGED : CODE_GAP;
}

void piece__write(const struct piece *piece, struct piece_context *context, struct strbuf *out)
{
	uint64_t details[DETAILS], mask;

	memcpy(details, piece->details, sizeof(details));
	details[DETAIL_TASK] ^= context->task;
	details[DETAIL_CPU] ^= context->cpu;
	*context = (struct piece_context){ piece->details[DETAIL_TASK],
					   piece->details[DETAIL_CPU] };
	mask = mask_of(details, DETAILS);

	piece__write_number(code_of(piece) + CODES * mask, out);
	if (piece->spans > 1) {
		const uint64_t states = mask_of(piece->times.ns, STATES);

		piece__write_number(piece->spans, out);
		piece__write_number(states, out);
		write_masked(piece->times.ns, states, out);
	} else {
		piece__write_number(piece->ns, out);
	}
	write_masked(details, mask, out);
}

bool piece_reader__read(struct piece_reader *reader, struct piece *piece)
{
	uint64_t head;

	if (reader->next == reader->end)
		return false;
	head = piece_reader__number(reader);
	*piece = (struct piece){ 0 };
	if (head % CODES == CODE_MERGED) {
		piece->spans = piece_reader__number(reader);
		read_masked(reader, piece->times.ns, piece_reader__number(reader));
		piece->ns = state_times__total(&piece->times);
	} else {
		piece->spans = head % CODES != CODE_GAP;
		piece->state = piece->spans ? head % CODES : STATE_UNKNOWN;
		piece->ns = piece_reader__number(reader);
	}
	read_masked(reader, piece->details, head / CODES);
	reader->context.task = piece->details[DETAIL_TASK] ^= reader->context.task;
	reader->context.cpu = piece->details[DETAIL_CPU] ^= reader->context.cpu;
	return true;
}
