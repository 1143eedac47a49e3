#include "capture/label_list.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

#define LABELS_MAX 100

static bool is_label(const char *text)
{
	return *text != '=' && strchr(text, '=');
}

const char *label_list__find_key(const label_list_t *list, const char *label)
{
	vec__for_each(list, other) {
		if (!strncmp(*other, label, strcspn(label, "=") + 1))
			return *other;
	}
	return NULL;
}

int label_list__add_option(label_list_t *list, const char *label)
{
	if (strchr(label, '\n'))
		return log_error(-EINVAL, "--label: a label cannot have a newline");
	if (!is_label(label))
		return log_error(-EINVAL, "--label: '%s' is not KEY=VALUE", label);
	if (label_list__find_key(list, label))
		return log_error(-EINVAL, "--label: %.*s has two values", (int)strcspn(label, "="),
				 label);
	if (list->count == LABELS_MAX)
		return log_error(-EINVAL, "--label may be given %d times at most", LABELS_MAX);
	return vec__push(list, label);
}

void label_list__join(const label_list_t *list, struct strbuf *out)
{
	vec__for_each(list, label)
		strbuf__printf(out, "%s%s", label == list->items ? "" : "\n", *label);
}

/* What no recorder would have written is left out. */
int label_list__split(label_list_t *list, char *text)
{
	for (const char *label; list->count < LABELS_MAX && (label = strsep(&text, "\n"));) {
		if (is_label(label) && !label_list__find_key(list, label) && vec__push(list, label))
			return -ENOMEM;
	}
	return 0;
}
