#include "query/command_words.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "base/util.h"

#define MASK	     '*'
#define RANDOM_MIN   6	/* characters, as mkstemp() makes */
#define SHORT_SCRIPT 24 /* bytes: it is better read whole than as words */
#define SHELL_BREAKS " \t\n;&|()<>'\""

static bool matches_any(const char *text, const char *const globs[])
{
	for (; *globs; globs++) {
		if (!fnmatch(*globs, text, 0))
			return true;
	}
	return false;
}

static bool is_one_of(const char *text, const char *const words[])
{
	for (; *words; words++) {
		if (!strcmp(*words, text))
			return true;
	}
	return false;
}

static size_t alnum_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]))
		length++;
	return length;
}

/* People seldom go from small letters to capitals, or between letters and digits, twice in a word. */
static bool looks_random(const char *text, size_t length)
{
	size_t changes = 0;

	if (length < RANDOM_MIN)
		return false;
	for (size_t i = 1; i < length; i++) {
		const unsigned char before = text[i - 1], c = text[i];

		changes += (islower(before) && isupper(c)) || !isdigit(before) != !isdigit(c);
	}
	return changes >= 2 || strspn(text, "0123456789abcdef") >= length;
}

/* The length of the prefix if the name is of a form that some tool gives its temporaries; or 0. */
static size_t known_prefix(const char *name, bool in_temp)
{
	static const struct {
		const char *prefix;
		size_t length; /* of the random part; 0 for any */
		bool anywhere;
	} forms[] = {
		{ "cc", 6 },	      /* gcc */
		{ "tmp", 8 },	      /* Python */
		{ "tmp.", 10, true }, /* mktemp */
		{ "rustc", 6, true }, /* these two are beside the output */
		{ "rmeta", 6, true }, { "go-build", 0 },	  { "go-link-", 0 },
		{ "cmTC_", 5, true }, { "TryCompile-", 6, true }, { "GMfifo", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const size_t skip = strlen(forms[i].prefix);
		size_t length;

		if (strncmp(name, forms[i].prefix, skip) != 0 || !(in_temp || forms[i].anywhere))
			continue;
		length = strcspn(name + skip, "./" SHELL_BREAKS);
		if (forms[i].length ? length == forms[i].length : length > 0)
			return skip;
	}
	return 0;
}

/* With TMPDIR set, gcc's files may be anywhere. No source is named like this. */
static bool is_from_gcc(const char *name)
{
	static const char *const endings[] = { ".s", ".o", ".res", NULL };
	const size_t stem = strlen("cc") + RANDOM_MIN;

	return !strncmp(name, "cc", 2) && alnum_length(name) == stem &&
	       strspn(name, "abcdefghijklmnopqrstuvwxyz") < stem && is_one_of(name + stem, endings);
}

static bool follows_temp_directory(const char *arg, const char *name)
{
	return (name - arg >= 4 && !strncasecmp(name - 4, "tmp/", 4)) ||
	       (name - arg >= 5 && !strncasecmp(name - 5, "temp/", 5));
}

/* Appends the part of a path that begins at name, and returns its end. */
static const char *mask_name(const char *arg, const char *name, struct strbuf *out)
{
	const bool in_temp = follows_temp_directory(arg, name);
	const char *const end = name + strcspn(name, "/" SHELL_BREAKS);
	const size_t prefix = known_prefix(name, in_temp || (name > arg && is_from_gcc(name)));

	if (prefix) {
		strbuf__add(out, name, prefix);
		strbuf__putc(out, MASK);
		name += prefix + strcspn(name + prefix, "./" SHELL_BREAKS);
	}
	while (in_temp && name < end) {
		const size_t length = alnum_length(name) ?: 1;

		if (looks_random(name, length))
			strbuf__putc(out, MASK);
		else
			strbuf__add(out, name, length);
		name += length;
	}
	strbuf__add(out, name, (size_t)(end - name));
	return end;
}

void command__mask(const char *command, size_t size, struct strbuf *out)
{
	for (const char *arg = command, *at; arg < command + size; arg = at + 1) {
		for (at = mask_name(arg, arg, out); *at; at = mask_name(arg, at + 1, out))
			strbuf__putc(out, *at);
		strbuf__putc(out, '\0');
	}
}

static enum word_role role_of_operand(const char *name)
{
	static const char *const products[] = { "o",  "a",   "so",   "d",     "lo",  "la", "obj",
						"ko", "Tpo", "rlib", "rmeta", "gch", NULL };
	const char *dot = strrchr(name, '.');

	if (!dot || dot == name || !isalpha((unsigned char)dot[1]) ||
	    dot[1 + alnum_length(dot + 1)])
		return WORD_OPERAND;
	if (!is_one_of(dot + 1, products))
		return WORD_INPUT;
	/* Every link has the C runtime's start files. */
	return fnmatch("*crt*.o", name, 0) ? WORD_PRODUCT : WORD_OPERAND;
}

/* Whether an option takes a value is not to be seen, so only the usual ones are known. */
static struct word classify(const char *text, const char *before)
{
	static const char *const outputs[] = { "-o", "--output", "--crate-name", NULL };
	static const char *const settings[] = { "-I",	     "-D",	 "-L",
						"-T",	     "-include", "-isystem",
						"-iquote",   "-plugin",	 "-soname",
						"-dumpbase", "-dumpdir", "--version-script",
						NULL };
	const char *option = before && *before == '-' ? before : NULL;
	const char *name = basename(text);
	enum word_role role;

	if (strchr(name, MASK) || !*text)
		return (struct word){ text, NULL, WORD_TEMPORARY };
	if (*text == '-' || strchr(text, '=') || strchr(text, ' '))
		return (struct word){ text, NULL, WORD_OPTION };
	if (option && is_one_of(option, outputs) && strcmp(text, "/dev/null") != 0)
		return (struct word){ text, option, WORD_OUTPUT };
	role = option && is_one_of(option, settings) ? WORD_OPERAND : role_of_operand(name);
	return (struct word){ text, role == WORD_OPERAND ? option : NULL, role };
}

static int add_word(struct command_words *words, const char *text)
{
	const size_t count = words->words.count;

	return vec__push(&words->words,
			 classify(text, count ? words->words.items[count - 1].text : NULL));
}

static bool is_script(const struct command_words *words, const char *arg)
{
	static const char *const shells[] = { "sh", "?sh", "??sh", NULL };
	const size_t count = words->words.count;

	return count && matches_any(words->program, shells) &&
	       !fnmatch("-*c", words->words.items[count - 1].text, 0) && strpbrk(arg, SHELL_BREAKS);
}

static int add_script(struct command_words *words, char *script)
{
	struct word *option = &words->words.items[words->words.count - 1];
	int err = 0;

	if (strlen(script) <= SHORT_SCRIPT)
		return vec__push(&words->words,
				 (struct word){ script, option->text, WORD_OPERAND });
	words->has_script = true;
	words->words.count--;
	for (const char *word; !err && (word = strsep(&script, SHELL_BREAKS));)
		err = *word ? add_word(words, word) : 0;
	return err;
}

/* For a script, the kernel puts the interpreter and at most one option before the script's path. */
static char *skip_program(char *path, const char *end)
{
	char *const first = path + strlen(path) + 1;
	char *arg = first;

	for (int place = 0; place < 3 && arg < end; place++, arg += strlen(arg) + 1) {
		if (!strcmp(arg, path))
			return arg + strlen(arg) + 1;
	}
	return first < end ? first + strlen(first) + 1 : first;
}

int command_words__split(struct command_words *words, const char *command, size_t size)
{
	const char *end;
	int err = 0;

	words->storage.size = words->words.count = 0;
	words->has_script = false;
	strbuf__add(&words->storage, command, size);
	if (words->storage.err)
		return -ENOMEM;
	end = words->storage.data + size;
	words->program = basename(words->storage.data);
	for (char *arg = skip_program(words->storage.data, end), *next; !err && arg < end;
	     arg = next) {
		next = arg + strlen(arg) + 1;
		err = is_script(words, arg) ? add_script(words, arg) : add_word(words, arg);
	}
	return err;
}

/*
 * A compile is known by its one source. What has many sources or none, as a link has, is known by
 * its output; so is a crate, whose source is always lib.rs.
 */
const struct word *command_words__subject(const struct command_words *words)
{
	const struct word *first[WORD_OPERAND] = { 0 }, *output;
	bool many_inputs = false;

	vec__for_each(&words->words, word) {
		if (word->role >= WORD_OPERAND)
			continue;
		first[word->role] = first[word->role] ?: word;
		many_inputs |= word->role == WORD_INPUT &&
			       strcmp(basename(word->text), basename(first[WORD_INPUT]->text)) != 0;
	}
	output = first[WORD_OUTPUT];
	if (output && (many_inputs || !strcmp(output->option, "--crate-name")))
		return output;
	return first[WORD_INPUT] ?: output ?: first[WORD_PRODUCT];
}

void command_words__clear(struct command_words *words)
{
	vec__free(&words->words);
	strbuf__free(&words->storage);
}
