/*
 * The frame rules that have been needed so far, by binary and offset. One thread loads them, and
 * another may look them up meanwhile. A rule stays until its binary is forgotten.
 */
#ifndef WEFT_UNWIND_NATIVE_RULE_CACHE_H
#define WEFT_UNWIND_NATIVE_RULE_CACHE_H

#include "symbols/binaries.h"
#include "unwind/native/cfi.h"

struct rule_cache;

int rule_cache__new(const struct arch *arch, struct binaries *binaries, struct rule_cache **cache);
void rule_cache__delete(struct rule_cache *cache);

/* The other thread holds this around its look-ups. Nobody holds it while a file is read. */
void rule_cache__lock(struct rule_cache *cache);
void rule_cache__unlock(struct rule_cache *cache);

/* Returns NULL if it is not loaded. */
const struct rule *rule_cache__find(const struct rule_cache *cache, uint32_t binary,
				    struct frame_place place);

/* The rest is for the thread that loads. */
int rule_cache__load(struct rule_cache *cache, uint32_t binary, struct frame_place place,
		     const struct rule **rule);

/* Takes a set of binaries. */
int rule_cache__forget(struct rule_cache *cache, const struct hashmap *numbers);

/* As cfi__find_fde(), for a place whose rule is loaded. */
int rule_cache__find_fde(struct rule_cache *cache, uint32_t binary, uint64_t offset,
			 struct fde *fde);

#endif
