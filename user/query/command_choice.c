/*
 * A command's name begins as its program and its subject. Then, for a few rounds, the commands that
 * still share a name form a group, and each adds the best word that not all of its group have.
 */
#include "query/command_choice.h"

#include <errno.h>

#include "base/util.h"

#define ROUNDS	   (NAME_WORDS_MAX - 1)
#define WORD_SHOWN 48 /* bytes */
#define TAILS_MAX  6  /* of a path: its name, then with one directory, and so on */

/* How many of a group's commands have something, and in how many captures. */
struct spread {
	uint32_t commands, captures;
	const struct distinct_command *last;
};

struct chooser {
	struct interner *strings;
	struct command_words words; /* of the command at hand */
	struct strbuf text;
	struct spread group;
	struct hashmap places; /* from the hash of a tail to its place in spreads, from 1 */
	VEC(struct spread) spreads;
};

/* Commands come by capture. */
static void spread__add(struct spread *spread, const struct distinct_command *command)
{
	if (spread->last == command)
		return;
	spread->commands++;
	spread->captures += !spread->last || spread->last->capture != command->capture;
	spread->last = command;
}

/* The next longer end of a path, and for NULL the shortest. Returns NULL after the whole. */
static const char *next_tail(const struct word *word, const char *tail)
{
	if (tail == word->text || word->role == WORD_TEMPORARY)
		return NULL;
	if (word->role == WORD_OPTION || strchr(word->text, ' '))
		return word->text;
	tail = tail ? tail - 1 : word->text + strlen(word->text) - 1;
	while (tail > word->text && tail[-1] != '/')
		tail--;
	return tail;
}

static uint64_t hash_of(const struct word *word, const char *tail)
{
	const uint64_t option = word->option ? hash_bytes(word->option, strlen(word->option)) : 0;

	return hash_bytes(tail, strlen(tail)) + 31 * option;
}

static void add_within(struct strbuf *out, const char *text, size_t size_max)
{
	size_t size = strlen(text);

	if (size <= size_max) {
		strbuf__puts(out, text);
		return;
	}
	/* Not within a character of UTF-8. */
	for (size = size_max - strlen("..."); size && (text[size] & 0xc0) == 0x80;)
		size--;
	strbuf__add(out, text, size);
	strbuf__puts(out, "...");
}

static const char *spell(struct chooser *chooser, const struct distinct_command *command,
			 size_t word_max)
{
	struct strbuf *text = &chooser->text;

	text->size = 0;
	strbuf__puts(text, chooser->words.program);
	if (chooser->words.has_script && command->pick_count)
		strbuf__puts(text, " -c ...");
	for (const struct pick *pick = command->picks; pick < command->picks + command->pick_count;
	     pick++) {
		const struct word *word = &chooser->words.words.items[pick->word];

		strbuf__putc(text, ' ');
		if (word->option) {
			add_within(text, word->option, word_max);
			strbuf__putc(text, ' ');
		}
		add_within(text, word->text + pick->offset, word_max);
	}
	return text->err ? NULL : interner__string(chooser->strings, strbuf__text(text));
}

static int give_name(struct chooser *chooser, struct distinct_command *command)
{
	command->name = (struct command_name){
		.program = interner__string(chooser->strings, chooser->words.program),
		.text = spell(chooser, command, WORD_SHOWN),
		.key = spell(chooser, command, SIZE_MAX),
	};
	return command->name.program && command->name.text && command->name.key ? 0 : -ENOMEM;
}

static struct pick pick_of(const struct chooser *chooser, const struct word *word, const char *tail)
{
	return (struct pick){ (uint32_t)(word - chooser->words.words.items),
			      (uint32_t)(tail - word->text) };
}

static int name_by_subject(struct chooser *chooser, struct distinct_command *command)
{
	const struct word *subject;

	if (command_words__split(&chooser->words, command->line, command->size))
		return -ENOMEM;
	vec__for_each(&chooser->words.words, word)
		command->has_temporary |= word->role == WORD_TEMPORARY;
	subject = command_words__subject(&chooser->words);
	command->has_subject = subject;
	if (subject)
		command->picks[command->pick_count++] = pick_of(chooser, subject,
								next_tail(subject, NULL));
	return give_name(chooser, command);
}

static int count_tail(struct chooser *chooser, const struct distinct_command *command,
		      uint64_t hash)
{
	uint32_t place = hashmap__find_number(&chooser->places, hash);

	if (!place) {
		place = (uint32_t)chooser->spreads.count + 1;
		if (vec__push(&chooser->spreads, (struct spread){ 0 }) ||
		    hashmap__set_number(&chooser->places, hash, place))
			return -ENOMEM;
	}
	spread__add(&chooser->spreads.items[place - 1], command);
	return 0;
}

static int count_words(struct chooser *chooser, const struct distinct_command *command)
{
	int err = command_words__split(&chooser->words, command->line, command->size);

	vec__for_each(&chooser->words.words, word) {
		const char *tail = NULL;

		for (int i = 0; !err && i < TAILS_MAX && (tail = next_tail(word, tail)); i++)
			err = count_tail(chooser, command, hash_of(word, tail));
	}
	return err;
}

struct candidate {
	const struct word *word;
	const char *tail;
	uint32_t commands; /* that have it too */
};

/*
 * The shortest end of a word that as few commands have as any. What some capture lacks altogether
 * tells the runs apart, and not the steps.
 */
static struct candidate best_tail(const struct chooser *chooser, const struct word *word)
{
	struct candidate best = { word, NULL, chooser->group.commands };
	const char *tail = NULL;

	for (int i = 0; i < TAILS_MAX && (tail = next_tail(word, tail)); i++) {
		const uint32_t place = hashmap__find_number(&chooser->places, hash_of(word, tail));
		const struct spread *spread = &chooser->spreads.items[place - 1];

		if (spread->captures == chooser->group.captures && spread->commands < best.commands)
			best = (struct candidate){ word, tail, spread->commands };
	}
	return best;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (!a->tail || !b->tail)
		return a->tail;
	return (COMPARE(a->word->role, b->word->role) ?: COMPARE(a->commands, b->commands)) < 0;
}

static int add_best_word(struct chooser *chooser, struct distinct_command *command)
{
	struct candidate best = { 0 };

	if (command_words__split(&chooser->words, command->line, command->size))
		return -ENOMEM;

	/* Two files of one name are told apart by their directories, before anything else. */
	for (struct pick *pick = command->picks; pick < command->picks + command->pick_count;
	     pick++) {
		best = best_tail(chooser, &chooser->words.words.items[pick->word]);
		if (best.tail) {
			*pick = pick_of(chooser, best.word, best.tail);
			return give_name(chooser, command);
		}
	}
	vec__for_each(&chooser->words.words, word) {
		const struct candidate candidate = best_tail(chooser, word);

		if (is_better(&candidate, &best))
			best = candidate;
	}
	if (!best.tail)
		return 0;
	command->picks[command->pick_count++] = pick_of(chooser, best.word, best.tail);
	return give_name(chooser, command);
}

static int tell_apart(struct chooser *chooser, struct distinct_command *const *group, size_t count)
{
	int err = 0;

	chooser->group = (struct spread){ 0 };
	for (size_t i = 0; i < count; i++)
		spread__add(&chooser->group, group[i]);
	/* With one in each capture, they are one step. */
	if (chooser->group.commands == chooser->group.captures)
		return 0;
	for (size_t i = 0; !err && i < count; i++)
		err = count_words(chooser, group[i]);
	for (size_t i = 0; !err && i < count; i++)
		err = add_best_word(chooser, group[i]);
	hashmap__clear(&chooser->places, NULL);
	chooser->spreads.count = 0;
	return err;
}

/* Any order of the names will do, so that of their addresses does. */
static int by_name(const void *left, const void *right)
{
	const struct distinct_command *a = *(struct distinct_command *const *)left,
				      *b = *(struct distinct_command *const *)right;

	return COMPARE((uintptr_t)a->name.key, (uintptr_t)b->name.key) ?:
		       COMPARE(a->capture, b->capture);
}

static int run_round(struct chooser *chooser, struct distinct_command **order, size_t count)
{
	int err = 0;

	qsort((void *)order, count, sizeof(struct distinct_command *), by_name);
	for (size_t first = 0, end = 0; !err && first < count; first = end) {
		while (end < count && order[end]->name.key == order[first]->name.key)
			end++;
		err = tell_apart(chooser, order + first, end - first);
	}
	return err;
}

/* The list is by capture, so a sibling is the latest command of the program, if any is. */
static int find_siblings(command_list_t *commands)
{
	struct hashmap latest = { 0 };
	int err = 0;

	vec__for_each(commands, command) {
		const uintptr_t program = (uintptr_t)command->name.program;
		struct distinct_command *other = hashmap__find(&latest, program);

		if (other && other->capture == command->capture)
			other->has_siblings = command->has_siblings = true;
		err = err ?: hashmap__set(&latest, program, command);
	}
	hashmap__clear(&latest, NULL);
	return err;
}

int commands__choose_names(command_list_t *commands, struct interner *strings)
{
	struct distinct_command **order = (struct distinct_command **)calloc(
		commands->count + 1, sizeof(struct distinct_command *));
	struct chooser chooser = { strings };
	int err = order ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < commands->count; i++) {
		order[i] = &commands->items[i];
		err = name_by_subject(&chooser, order[i]);
	}
	if (!err)
		err = find_siblings(commands);
	for (int round = 0; !err && round < ROUNDS; round++)
		err = run_round(&chooser, order, commands->count);
	command_words__clear(&chooser.words);
	strbuf__free(&chooser.text);
	vec__free(&chooser.spreads);
	free((void *)order);
	return err;
}
