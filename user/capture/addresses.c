#include "capture/addresses.h"

#include <errno.h>
#include <string.h>

static void delete_addresses(void *value)
{
	vec__free((file_addresses_t *)value);
	free(value);
}

static void delete_variants(void *value)
{
	vec__free((variant_list_t *)value);
	free(value);
}

void address_table__clear(struct address_table *table)
{
	hashmap__clear(&table->by_frame, delete_addresses);
	hashmap__clear(&table->by_stack, delete_variants);
	interner__clear(&table->known_addresses);
	interner__clear(&table->known_variants);
	vec__free(&table->key);
}

/* Gives its index among the frame's. Returns 1 if it is new, 0 if not, or an error. */
static int obtain_address(struct address_table *table, uint32_t frame, file_address_t address,
			  uint32_t *index)
{
	const uint64_t key[] = { frame, address };
	struct interned *entry = interner__obtain(&table->known_addresses, key, sizeof(key));
	const bool is_new = entry && !entry->number;

	if (!entry)
		return -ENOMEM;
	if (is_new) {
		file_addresses_t *list = hashmap__obtain(&table->by_frame, frame, sizeof(*list));

		if (!list || vec__push(list, address))
			return -ENOMEM;
		entry->number = (uint32_t)list->count;
	}
	*index = entry->number - 1;
	return is_new;
}

/* The same for the variant in the table's key, which is a stack and then the indexes. */
static int obtain_variant(struct address_table *table, uint32_t *number)
{
	const uint32_t *key = table->key.items;
	size_t count = table->key.count;
	struct interned *entry;
	bool is_new;

	while (count > 1 && !key[count - 1])
		count--;
	entry = interner__obtain(&table->known_variants, key, count * sizeof(*key));
	if (!entry)
		return -ENOMEM;
	is_new = !entry->number;
	if (is_new) {
		const struct variant variant = { (const uint32_t *)entry->bytes + 1, count - 1 };
		variant_list_t *list = hashmap__obtain(&table->by_stack, key[0], sizeof(*list));

		if (!list || vec__push(list, variant))
			return -ENOMEM;
		entry->number = (uint32_t)list->count;
	}
	*number = entry->number;
	return is_new;
}

/* The path itself if its frame has an address, or else the nearest such caller; or NULL. */
static const struct call_path *with_address(const struct stack_table *stacks, uint32_t number)
{
	const struct call_path *path = stack_table__path(stacks, number);

	while (path && !frame__has_address(stack_table__frame(stacks, path->frame)))
		path = stack_table__path(stacks, path->caller);
	return path;
}

static const struct call_path *innermost_with_address(const struct stack_table *stacks,
						      uint32_t number)
{
	const struct stack *stack = stack_table__stack(stacks, number);

	return stack ? with_address(stacks, stack->native_path) : NULL;
}

int address_table__add(struct address_table *table, const struct stack_table *stacks,
		       const file_addresses_t *addresses, struct ev_stack *stack)
{
	const struct call_path *path = innermost_with_address(stacks, stack->stack);
	size_t count = 0;
	int ret;

	stack->variant = 0;
	table->key.count = 0;
	if (vec__reserve(&table->key, addresses->count + 1))
		return -ENOMEM;
	table->key.items[0] = stack->stack;
	for (; path && count < addresses->count; path = with_address(stacks, path->caller)) {
		ret = obtain_address(table, path->frame,
				     addresses->items[addresses->count - 1 - count],
				     &table->key.items[count + 1]);
		if (ret < 0)
			return ret;
		count++;
	}
	if (path || !count || count != addresses->count)
		return 0;
	table->key.count = count + 1;
	ret = obtain_variant(table, &stack->variant);
	return ret < 0 ? ret : 0;
}

static void reverse(file_addresses_t *addresses)
{
	for (size_t i = 0; i < addresses->count / 2; i++) {
		file_address_t *other = &addresses->items[addresses->count - 1 - i];
		const file_address_t address = *other;

		*other = addresses->items[i];
		addresses->items[i] = address;
	}
}

int address_table__find(const struct address_table *table, const struct stack_table *stacks,
			struct ev_stack stack, file_addresses_t *addresses)
{
	const variant_list_t *variants = hashmap__find(&table->by_stack, stack.stack);
	const struct call_path *path = innermost_with_address(stacks, stack.stack);
	struct variant variant;

	addresses->count = 0;
	if (!variants || !stack.variant || stack.variant > variants->count)
		return 0;
	variant = variants->items[stack.variant - 1];
	for (size_t i = 0; path; i++, path = with_address(stacks, path->caller)) {
		const file_addresses_t *known = hashmap__find(&table->by_frame, path->frame);
		const uint32_t index = i < variant.count ? variant.indexes[i] : 0;

		if (!known || index >= known->count) {
			addresses->count = 0;
			return 0;
		}
		if (vec__push(addresses, known->items[index]))
			return -ENOMEM;
	}
	reverse(addresses);
	return 0;
}

static int require_new(int ret)
{
	if (ret < 0)
		return ret;
	return ret ? 0 : -EBADMSG;
}

int address_table__append_address(struct address_table *table, uint32_t frame,
				  file_address_t address)
{
	uint32_t index;

	return require_new(obtain_address(table, frame, address, &index));
}

int address_table__append_variant(struct address_table *table, uint32_t stack,
				  struct variant variant)
{
	uint32_t number;

	table->key.count = 0;
	if (vec__reserve(&table->key, variant.count + 1))
		return -ENOMEM;
	table->key.items[table->key.count++] = stack;
	for (size_t i = 0; i < variant.count; i++)
		table->key.items[table->key.count++] = variant.indexes[i];
	return require_new(obtain_variant(table, &number));
}
