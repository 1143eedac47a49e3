#include "helpers/view/memo.h"

#include "base/util.h"

#define MEMO_SIZE_MAX (16 * MIB)

static struct interned *entry_for(struct memo *memo, const struct strbuf *key)
{
	if (memo->size + memo->places.memory > MEMO_SIZE_MAX)
		memo__clear(memo);
	return key->err ? NULL : interner__obtain(&memo->places, key->data, key->size);
}

const struct strbuf *memo__find(struct memo *memo, const struct strbuf *key)
{
	const struct interned *entry = entry_for(memo, key);

	return entry && entry->number ? &memo->answers.items[entry->number - 1] : NULL;
}

void memo__keep(struct memo *memo, const struct strbuf *key, const struct strbuf *answer)
{
	struct interned *entry = entry_for(memo, key);
	struct strbuf copy = { 0 };

	if (!entry || entry->number)
		return;
	strbuf__add(&copy, answer->data, answer->size);
	if (copy.err || vec__push(&memo->answers, copy)) {
		strbuf__free(&copy);
		return;
	}
	entry->number = (uint32_t)memo->answers.count;
	memo->size += copy.capacity;
}

void memo__clear(struct memo *memo)
{
	vec__for_each(&memo->answers, answer)
		strbuf__free(answer);
	vec__free(&memo->answers);
	interner__clear(&memo->places);
	memo->size = 0;
}
