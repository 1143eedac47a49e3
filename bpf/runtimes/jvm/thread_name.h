/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The whole name of a Java thread, of which the kernel has the first 15 bytes. */
#ifndef WEFT_BPF_RUNTIMES_JVM_THREAD_NAME_H
#define WEFT_BPF_RUNTIMES_JVM_THREAD_NAME_H

#include "runtimes/jvm/cursor.h"

PART_WITH(follow_reference, address)
{
	const struct jvm_objects *objects = &walker->layout->jvm.objects;
	const __u64 word = word_at(walker, address);

	if (objects->reference_size == sizeof(word))
		return word;
	return objects->base + ((__u64)(__u32)word << objects->shift);
}

/*
 * A collector may be moving the objects, and the string may have two bytes for each character. Then
 * what is read here does not begin as the kernel's name does, and is not taken.
 */
PART(offer_thread_name)
{
	const struct jvm_objects *objects = &walker->layout->jvm.objects;
	struct walk_scratch *scratch = walker->scratch;
	__u64 object, length;

	if (!objects->thread_name || !walker__may_have_long_name(scratch))
		return false;
	object = word_at(walker, thread_field(walker, offsets_of(walker)->thread_object));
	object = follow_reference(walker, object + objects->thread_name);
	object = follow_reference(walker, object + objects->string_value);
	length = (__u32)word_at(walker, object + objects->array_length);
	length = opaque(length < TITLE_SIZE ? length : TITLE_SIZE - 1) & (TITLE_SIZE - 1);
	return walker__read(walker, scratch->name.title.text, length,
			    object + objects->array_bytes) &&
	       walker__offer_long_name(scratch);
}

#endif
