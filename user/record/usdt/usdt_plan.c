#include "record/usdt/usdt_plan.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "record/usdt/pairs.h"

struct usdt_choice {
	const struct usdt_pattern *pattern; /* NULL if the note gets no probe */
	uint32_t span;
};

static bool same_probe(const struct usdt_note *a, const struct usdt_note *b)
{
	return !strcmp(a->provider, b->provider) && !strcmp(a->name, b->name);
}

static bool is_first_of_probe(const struct usdt_file *file, const struct usdt_note *note)
{
	return note == file->notes.items || !same_probe(note, note - 1);
}

static struct usdt_choice *choice_of(const struct usdt_file *file, const struct usdt_note *note)
{
	return &file->choices.items[note - file->notes.items];
}

static bool matches(const struct usdt_pattern *pattern, const struct usdt_note *note)
{
	return !fnmatch(pattern->provider, note->provider, 0) &&
	       !fnmatch(pattern->name, note->name, 0);
}

static int report_no_match(const struct usdt_file *file, const char *path,
			   const struct usdt_pattern *pattern)
{
	struct strbuf providers = { 0 }, probes = { 0 };

	vec__for_each(&file->notes, note) {
		if (note == file->notes.items || strcmp(note->provider, note[-1].provider) != 0)
			strbuf__printf(&providers, "%s%s", providers.size ? ", " : "",
				       note->provider);
		if (is_first_of_probe(file, note) && !fnmatch(pattern->provider, note->provider, 0))
			strbuf__printf(&probes, "%s%s", probes.size ? ", " : "", note->name);
	}
	if (probes.size)
		log_error(-ENOENT, "--usdt: no probe of %s in %s matches '%s'. It has: %s",
			  pattern->provider, path, pattern->name, strbuf__text(&probes));
	else
		log_error(-ENOENT, "--usdt: %s has no provider '%s'. It has: %s", path,
			  pattern->provider, strbuf__text(&providers));
	strbuf__free(&providers);
	strbuf__free(&probes);
	return -ENOENT;
}

static bool can_be_pointer(const struct usdt_argument *argument)
{
	return argument->size == sizeof(void *);
}

/* The probes of a glob differ, so it is enough that one of them has such an argument. */
static int check_type(const struct usdt_file *file, struct binary *binary,
		      const struct usdt_pattern *pattern, unsigned int index)
{
	const char *fault = "has no such argument";
	const char *arguments = "";

	vec__for_each(&file->notes, note) {
		struct usdt_argument argument = { 0 };
		int err;

		if (!matches(pattern, note))
			continue;
		err = usdt_note__argument(note, binary, index, &argument);
		if (err == -ENOTSUP || (!err && (pattern->types[index].format != USDT_STRING ||
						 can_be_pointer(&argument))))
			return 0;
		if (!err)
			fault = "has a number there, which is too small to point to a string";
		if (strlen(note->arguments) > strlen(arguments))
			arguments = note->arguments;
	}
	return log_error(-EINVAL, "--usdt: argument %u: %s:%s %s. Its arguments are: %s", index + 1,
			 pattern->provider, pattern->name, fault, *arguments ? arguments : "none");
}

static int read_notes(struct usdt_file *file, struct binary *binary)
{
	int err = usdt_notes__read(binary, &file->notes);

	if (!err && !file->notes.count)
		return log_error(
			-ENOENT,
			"--usdt: %s has no static probes (no notes in .note.stapsdt). They may be in one of its libraries, or need a build option such as --enable-dtrace. --calls traces functions without them",
			binary__path(binary));
	while (!err && file->choices.count < file->notes.count)
		err = vec__push(&file->choices, (struct usdt_choice){ 0 });
	return err;
}

int usdt_file__choose(struct usdt_file *file, struct binary *binary,
		      const struct usdt_pattern *pattern)
{
	int err = file->notes.count ? 0 : read_notes(file, binary);
	bool found = false;

	if (err)
		return err;
	vec__for_each(&file->notes, note) {
		struct usdt_choice *choice = choice_of(file, note);

		if (!matches(pattern, note))
			continue;
		found = true;
		if (!choice->pattern || pattern->type_count)
			choice->pattern = pattern;
	}
	if (!found)
		return report_no_match(file, binary__path(binary), pattern);
	for (unsigned int i = 0; !err && i < pattern->type_count; i++) {
		if (pattern->types[i].format != USDT_SKIPPED)
			err = check_type(file, binary, pattern, i);
	}
	return err;
}

/* One that is recorded, if there is such a one. */
static const struct usdt_note *find_partner(const struct usdt_file *file,
					    const struct usdt_note *note)
{
	const struct usdt_note *partner = NULL;

	vec__for_each(&file->notes, other) {
		if (strcmp(other->provider, note->provider) != 0 ||
		    !probes_pair(note->name, other->name))
			continue;
		if (choice_of(file, other)->pattern)
			return other;
		partner = other;
	}
	return partner;
}

/* Frees the name. */
static int add_name(struct names *names, enum name_kind kind, struct strbuf *name, uint32_t *number)
{
	int err = name->err;

	*number = (uint32_t)names->by_kind[kind].count + 1;
	if (!err)
		err = names__set(names, kind, *number, strbuf__text(name));
	strbuf__free(name);
	return err;
}

/* All the probes that begin or end a span share its number, whichever of them comes first. */
static int number_span(const struct usdt_file *file, const struct usdt_note *note,
		       struct names *names, uint32_t *span)
{
	const size_t stem = probe_role__of(note->name).stem;
	struct strbuf name = { 0 };
	int err;

	*span = choice_of(file, note)->span;
	if (*span)
		return 0;
	strbuf__add(&name, note->name, stem);
	err = add_name(names, NAME_FUNCTION, &name, span);
	vec__for_each(&file->notes, other) {
		if (!strcmp(other->provider, note->provider) &&
		    probe_role__of(other->name).stem == stem &&
		    !strncmp(other->name, note->name, stem))
			choice_of(file, other)->span = *span;
	}
	return err;
}

/* Sets what all the sites of a probe have in common. */
static int describe_probe(const struct usdt_file *file, const struct usdt_note *note,
			  struct names *names, struct usdt_site *site)
{
	const struct usdt_note *partner = find_partner(file, note);
	struct strbuf name = { 0 };
	int err;

	*site = (struct usdt_site){ .kind = PROBE_INSTANT };
	strbuf__printf(&name, "%s:%s", note->provider, note->name);
	err = add_name(names, NAME_PROBE, &name, &site->probe);
	if (err || !partner)
		return err;
	if (!choice_of(file, partner)->pattern) {
		log_info("%s alone makes no span. For one, record %s too", note->name,
			 partner->name);
		return 0;
	}
	site->kind = probe_role__of(note->name).kind;
	return number_span(file, note, names, &site->span);
}

static void describe_arguments(const struct usdt_note *note, struct binary *binary,
			       const struct usdt_pattern *pattern, struct usdt_site *site)
{
	site->argument_count = 0;
	for (unsigned int i = 0; i < pattern->type_count; i++) {
		const struct usdt_type *type = &pattern->types[i];
		struct usdt_argument argument = { .format = type->format, .limit = type->limit };
		int err;

		if (type->format == USDT_SKIPPED)
			continue;
		err = usdt_note__argument(note, binary, i, &argument);
		if (err == -ENOENT)
			return;
		if (err) {
			log_warning("cannot read argument %u of %s:%s, whose arguments are: %s",
				    i + 1, note->provider, note->name, note->arguments);
			argument.format = USDT_UNREADABLE;
		} else if (type->format == USDT_STRING && !can_be_pointer(&argument)) {
			argument.format = USDT_DECIMAL;
		}
		site->arguments[site->argument_count++] = argument;
	}
}

int usdt_file__plan(struct usdt_file *file, struct binary *binary, struct names *names,
		    usdt_site_list_t *sites)
{
	struct usdt_site site = { 0 };

	vec__for_each(&file->notes, note) {
		const struct usdt_pattern *pattern = choice_of(file, note)->pattern;

		if (!pattern)
			continue;
		if (is_first_of_probe(file, note) && describe_probe(file, note, names, &site))
			return -ENOMEM;
		site.address = note->address;
		describe_arguments(note, binary, pattern, &site);
		if (uprobe_places__add(&file->places, note->offset, sites->count) ||
		    vec__push(&file->places.semaphores, note->semaphore) || vec__push(sites, site))
			return -ENOMEM;
	}
	return 0;
}

void usdt_file__clear(struct usdt_file *file)
{
	vec__free(&file->notes);
	vec__free(&file->choices);
	uprobe_places__clear(&file->places);
}
