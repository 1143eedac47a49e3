#include "unwind/runtimes/jvm/methods.h"

#include "base/util.h"
#include "unwind/runtimes/jvm/stream.h"

#define HAS_LINES    1	       /* in a ConstMethod's flags */
#define HIDDEN_IN_21 (1 << 12) /* likewise */
#define HIDDEN_IN_17 (1 << 3)  /* in a Method's */

/* Any other byte of a table has a step in bytecodes, and in its low bits one in lines. */
#define LINES_END	0
#define LINES_LONG_STEP 0xff
#define LINE_STEP_BITS	3

struct method {
	uint64_t class;
	uint64_t class_name, name; /* symbols */
	uint64_t lines, end;	   /* of its ConstMethod */
	uint32_t flags;
};

static void read_method(const struct jvm_facts *facts, struct process_memory *memory,
			uint64_t address, struct method *method)
{
	const struct jvm_offsets *at = &facts->at;
	const uint64_t constant = memory__word(memory, address + at->method_const);
	const uint64_t pool = memory__word(memory, constant + at->const_pool);
	const uint64_t class = memory__word(memory, pool + at->pool_class);

	*method = (struct method){
		.class = class,
		.class_name = memory__word(memory, class + at->class_name),
		.name = jvm__constant(facts, memory, pool,
				      memory__number(memory, constant + at->const_name, 2)),
		.lines = constant + at->const_size +
			 memory__number(memory, constant + at->const_code_size, 2),
		.end = constant +
		       memory__number(memory, constant + at->const_words, 4) * sizeof(uint64_t),
		.flags = (uint32_t)memory__number(memory, constant + facts->own.const_flags, 2),
	};
}

bool jvm__read_symbol(struct process_memory *memory, uint64_t symbol, struct strbuf *out)
{
	const uint64_t length = memory__number(memory, symbol + offsetof(struct jvm_symbol, length),
					       2);
	const size_t size = MIN(length, JVM_SYMBOL_LENGTH_MAX);
	char text[JVM_SYMBOL_LENGTH_MAX];

	if (!size || !memory__read(memory, symbol + sizeof(struct jvm_symbol), text, size) ||
	    memchr(text, '\0', size))
		return false;
	strbuf__add(out, text, size);
	return !out->err;
}

/* From java/util/Map. A hidden class has its address after a plus, where Java shows a slash. */
static void spell_class(struct strbuf *class)
{
	char *const plus = memrchr(class->data, '+', class->size);

	for (size_t i = 0; i < class->size; i++) {
		if (class->data[i] == '/')
			class->data[i] = '.';
	}
	if (plus && !strncmp(strbuf__text(class) + (plus - class->data), "+0x", 3))
		*plus = '/';
}

/* The entries are in no order. The line is that of the nearest at or before the bytecode. */
static uint32_t find_line(const struct jvm_facts *facts, struct process_memory *memory,
			  const struct method *method, uint32_t bytecode)
{
	struct jvm_stream stream = { facts, memory, method->lines, method->end };
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;

	if (bytecode == JVM_NO_BYTECODE || !(method->flags & HAS_LINES))
		return 0;
	for (uint8_t step; (step = jvm_stream__byte(&stream)) != LINES_END;) {
		if (step == LINES_LONG_STEP) {
			start += (uint32_t)jvm_stream__signed(&stream);
			line += (uint32_t)jvm_stream__signed(&stream);
		} else {
			start += step >> LINE_STEP_BITS;
			line += step & ((1U << LINE_STEP_BITS) - 1);
		}
		if (start <= bytecode && start >= best_start) {
			best_start = start;
			best_line = line;
		}
		if (start == bytecode)
			break;
	}
	return stream.failed || best_line > UINT16_MAX ? 0 : best_line;
}

/* Java's own stack traces leave these out: the glue of lambdas, method handles and continuations. */
static bool is_hidden(const struct jvm_facts *facts, struct process_memory *memory,
		      uint64_t address, const struct method *method)
{
	if (facts->major == 17)
		return memory__number(memory, address + facts->own.method_flags, 2) & HIDDEN_IN_17;
	return method->flags & HIDDEN_IN_21;
}

static bool read_function(struct process_memory *memory, const struct method *method,
			  struct strbuf *function)
{
	if (!jvm__read_symbol(memory, method->class_name, function))
		return false;
	spell_class(function);
	strbuf__putc(function, '.');
	return jvm__read_symbol(memory, method->name, function);
}

/* A class need not say which file it came from. A method that the VM made has a pool of its own. */
static bool read_source(const struct jvm_facts *facts, struct process_memory *memory,
			const struct method *method, struct strbuf *source)
{
	const uint64_t pool = memory__word(memory, method->class + facts->at.class_pool);
	const uint64_t index = memory__number(memory, pool + facts->at.pool_source, 2);

	return !index ||
	       jvm__read_symbol(memory, jvm__constant(facts, memory, pool, index), source);
}

bool jvm_scope__describe(const struct jvm_scope *scope, const struct jvm_facts *facts,
			 struct process_memory *memory, struct strbuf *name)
{
	struct strbuf function = { 0 }, source = { 0 };
	struct method method;
	bool named;

	read_method(facts, memory, scope->method, &method);
	named = read_function(memory, &method, &function) &&
		read_source(facts, memory, &method, &source);
	if (named) {
		struct frame frame = { strbuf__text(&function), strbuf__text(&source) };

		frame.line = find_line(facts, memory, &method, scope->bytecode);
		frame.flags = scope->guessed ? FRAME_GUESSED : 0;
		if (is_hidden(facts, memory, scope->method, &method))
			frame.flags |= FRAME_FOLDED;
		code_name__add(name, &frame);
	}
	strbuf__free(&function);
	strbuf__free(&source);
	return named;
}

static bool passes_checks(const struct jvm_facts *facts, struct process_memory *memory,
			  const struct code_place *code)
{
	struct method method;

	/* The excerpts vouch only for what was read from them. */
	if (memory->read_live)
		memory->excerpts_size = 0;
	memory->cache = NULL;
	read_method(facts, memory, code->address, &method);
	return method.class_name == code->checks[JVM_CHECK_CLASS_NAME] &&
	       method.name == code->checks[JVM_CHECK_NAME] &&
	       (JVM_SYMBOL_STAMP(memory__word(memory, method.class_name)) << 32 |
		JVM_SYMBOL_STAMP(memory__word(memory, method.name))) ==
		       code->checks[JVM_CHECK_STAMPS] &&
	       jvm_lines_check(memory__word(memory, method.lines), method.end - method.lines) ==
		       code->checks[JVM_CHECK_LINES];
}

/* The checks come last: a method that is still there was there all the while. */
bool jvm__describe_interpreted(const struct jvm_facts *facts, struct process_memory *memory,
			       const struct code_place *code, struct strbuf *name)
{
	const struct jvm_scope scope = {
		code->address,
		code->place & JVM_PLACE_LOOSE ? JVM_NO_BYTECODE : (uint32_t)code->place,
	};

	return jvm_scope__describe(&scope, facts, memory, name) &&
	       passes_checks(facts, memory, code);
}
