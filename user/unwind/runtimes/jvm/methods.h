/* The names and lines of Java's methods, as jstack gives them. */
#ifndef WEFT_UNWIND_RUNTIMES_JVM_METHODS_H
#define WEFT_UNWIND_RUNTIMES_JVM_METHODS_H

#include "unwind/runtimes/jvm/facts.h"

#define JVM_NO_BYTECODE UINT32_MAX

/* A method at one of its bytecodes. */
struct jvm_scope {
	uint64_t method;
	uint32_t bytecode; /* its index */
	bool guessed;
};

/* Appends it with code_name__add(). Returns false if it is no method. */
bool jvm_scope__describe(const struct jvm_scope *scope, const struct jvm_facts *facts,
			 struct process_memory *memory, struct strbuf *name);

/* As a runtime's describe, for the place of an interpreted frame. */
bool jvm__describe_interpreted(const struct jvm_facts *facts, struct process_memory *memory,
			       const struct code_place *code, struct strbuf *name);

/* Appends the text of a Symbol. Returns false if it is none. */
bool jvm__read_symbol(struct process_memory *memory, uint64_t symbol, struct strbuf *out);

/* An entry of a ConstantPool. */
static inline uint64_t jvm__constant(const struct jvm_facts *facts, struct process_memory *memory,
				     uint64_t pool, uint64_t index)
{
	return memory__word(memory, pool + facts->at.pool_size + index * sizeof(uint64_t));
}

#endif
