/* The spares of BPF programs that can be preempted, which bpf/core/preempt.h explains. */
#ifndef WEFT_RECORD_LOAD_SPARES_H
#define WEFT_RECORD_LOAD_SPARES_H

#include "record/load/features.h"

struct bpf_object;
struct bpf_program;
struct spares;

/* Before the programs load, once it is settled which do: picks those that get spares here. */
void spares__select(const struct bpf_object *object, const struct features *features);

/* After they have loaded. */
int spares__new(const struct bpf_object *object, struct spares **spares);
void spares__delete(struct spares *spares);

/* The descriptor of a copy of the program, which itself is copy 0. Returns -1 past the last. */
int spares__copy(const struct spares *spares, const struct bpf_program *program, unsigned int copy);

/* Whether the program has spares and shares its events with them. Those of fentry each get all. */
bool spares__claim(const struct spares *spares, const struct bpf_program *program);

/* Copies that claim must know their program's slot in the watch list before they are attached. */
void spares__set_slot(struct spares *spares, const struct bpf_program *program, unsigned int slot);

/* Attaches all copies of a program that claims. Of another, it attaches only the spares, if any. */
int spares__attach(struct spares *spares, const struct bpf_program *program);
void spares__detach(struct spares *spares);

#endif
