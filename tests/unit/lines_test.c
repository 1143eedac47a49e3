/* The addresses of frames, and what needs them: hot lines, a second seal, and pprof's locations. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "capture/code_names.h"
#include "capture/format/address_chunks.h"
#include "harness/rows.h"
#include "harness/story.h"
#include "unit/captures.h"
#include "unit/samples.h"

#define AT(us)	  (CAPTURE_START + (us)*NSEC_PER_USEC)
#define BASE(n)	  (UINT64_C(0x1000000) * (n))
#define APP	  2
#define HERE(at)  (FRAME_EXACT | (BASE(APP) + (at)))
#define CALL(at)  (BASE(APP) + (at) + 1)
#define KEY_OF(n) (UINT64_C(2) << CODE_KEY_BITS | (n))

/* One thread that runs for 1 ms. */
static struct story *begin(void)
{
	struct story *s = story__for_file(&(struct capture_info){
		.start_ns = AT(0),
		.end_ns = AT(1000),
		.wall_ns = clock_ns(CLOCK_REALTIME),
		.cpus = 1,
		.families = FAMILY_SCHED,
		.stacks = true,
		.sample_ns = 100 * NSEC_PER_USEC,
	});
	const struct event task = dumped_task(1, "app", SCHED_ON_CPU, 0);

	story__tell(s, &task);
	return s;
}

static void map(struct story *s, uint32_t binary, const char *path, const char *build_id)
{
	story__name(s, NAME_BINARY, binary, path);
	story__name(s, NAME_BUILD_ID, binary, build_id);
	story__event(s, AT(0), 0, 1, EV_MAP, .map = { BASE(binary), 0x10000, 0, binary });
}

/* The frames come innermost first, and end in a 0. */
static void take_samples(struct story *s, unsigned int count, const uint64_t *frames)
{
	uint16_t depth = 0;
	char *text;

	while (frames[depth])
		depth++;
	text = memcpy(test__keep(calloc(depth + 1, sizeof(*frames))), frames,
		      depth * sizeof(*frames));
	while (count--)
		story__event(s, AT(10), 0, 1, EV_RAW_STACK, .text = text,
			     .text_size = depth * sizeof(*frames),
			     .raw_stack = { 0, depth, 0, STACK_SAMPLE, END_ROOT });
}

#define SAMPLES(s, count, ...) take_samples(s, count, (const uint64_t[]){ __VA_ARGS__, 0 })

/*
 * Of ten samples, exported() has one at its entry (line 10), and the rest at line 11: four in what
 * is inlined there, three in hidden(), and two in a call of itself that is at its entry.
 */
static void write_raw(void)
{
	uint64_t spot, entry, hidden;
	struct story *s;

	sample__build("gcc", "app");
	SHELL("mkdir debug; objcopy --only-keep-debug app debug/app.debug; touch -d 2001-01-01 *.c");
	spot = sample__address("app", "spot");
	entry = sample__address("app", "exported");
	hidden = sample__address("app", "hidden");
	s = begin();
	map(s, APP, test__path("app"), sample__build_id("app"));
	SAMPLES(s, 1, HERE(entry));
	SAMPLES(s, 4, HERE(spot));
	SAMPLES(s, 3, HERE(hidden), CALL(spot));
	SAMPLES(s, 2, HERE(entry), CALL(spot));
	story__write(s, "weft.data");
}

static void write_sealed(void)
{
	write_raw();
	WEFT_OK("seal");
}

/* Each row as LINE:SELF/INLINED/TOTAL, in microseconds. */
static const char *figures(json_t *rows)
{
	const char *text = "";

	rows__for_each(row, rows)
		text = test__format("%s%s:%d/%d/%d ", text, json__text(row__get(row, "line")),
				    (int)row__int(row, "self_ns") / 1000,
				    (int)row__int(row, "inlined_ns") / 1000,
				    (int)row__int(row, "total_ns") / 1000);
	return text;
}

static const char *stacks_of(const char *path)
{
	return WEFT_OK("stacks", "--json", path)->out;
}

TEST(lines_have_their_own_time_and_that_of_their_callees)
{
	const char *text;

	write_sealed();
	/* The two addresses in exported() are one row, as they have one name. */
	EXPECT_EQ(3, rows__count(WEFT_ROWS("stacks")));
	EXPECT_STREQ("10:300/0/300 11:0/400/900 ", figures(WEFT_ROWS("lines", "exported")));
	EXPECT_STREQ("11:0/400/900 ",
		     figures(WEFT_ROWS("lines", "exported", "--sort=total", "--limit=1")));
	EXPECT_STREQ("4:400/0/900 ", figures(WEFT_ROWS("lines", "inner")));

	text = WEFT_OK("lines", "exported")->out;
	EXPECT_CONTAINS("exported in app: 1.00ms on a CPU (100% of all, 10 samples), 300us in",
			text);
	EXPECT_CONTAINS(" 30.0%    300us    300us     10  void exported(void) {\n"
			" 90.0%    900us              11      hidden(); outer(); hidden();\n"
			"                             12  }\n",
			text);
	text = WEFT_OK("lines", "exported", "--min-percent", "50", "--context", "0")->out;
	EXPECT_FALSE(strstr(text, "void exported"));
	EXPECT_CONTAINS("Left out: 1 line under 50%", text);

	EXPECT_CONTAINS("Did you mean 'exported'?", WEFT("lines", "exproted")->err);
	EXPECT_EQ(1, WEFT("lines", "exported", "--off-cpu")->status);
}

static const char *source_state(const char *option)
{
	return row__str(rows__at(WEFT_ROWS("lines", "exported", option), 0), "source_state");
}

TEST(a_source_is_found_elsewhere_and_doubted_if_it_has_changed)
{
	write_sealed();
	EXPECT_STREQ("found", source_state("--on-cpu"));
	SHELL("mkdir moved; mv sample.c moved");
	EXPECT_CONTAINS("sample.c is not at hand", WEFT_OK("lines", "exported")->out);
	EXPECT_STREQ("found", source_state("--source-dir=moved"));
	EXPECT_STREQ("found", source_state(test__format("--source-map=%s=moved", test__dir())));

	SHELL("sed 's/void exported/\\x1b[2J/' moved/sample.c >sample.c; touch -d tomorrow sample.c");
	EXPECT_CONTAINS("is newer than the capture", WEFT_OK("lines", "exported")->out);
	EXPECT_CONTAINS("10  \\x1b[2J(void)", WEFT_OK("lines", "exported")->out);
	SHELL("echo one >sample.c");
	EXPECT_STREQ("too-short", source_state("--on-cpu"));
	SHELL("rm sample.c; mkfifo sample.c");
	EXPECT_STREQ("missing", source_state("--on-cpu"));
}

static void name_code(struct story *s, uint64_t key, struct frame frame)
{
	struct strbuf name = { 0 };

	code_name__add(&name, &frame);
	story__name(s, NAME_CODE, key, strbuf__text(&name));
	strbuf__free(&name);
}

TEST(a_managed_function_owns_the_time_of_its_runtime)
{
	struct story *s = begin();
	json_t *rows;

	name_code(s, KEY_OF(1), (struct frame){ "org.shop.Cart.add", "Cart.java", 1 });
	name_code(s, KEY_OF(2), (struct frame){ "org.shop.Cart.add", "Cart.java", 2 });
	name_code(s, KEY_OF(3), (struct frame){ "org.shop.Cart.sum", "Cart.java", 3 });
	SAMPLES(s, 3, FRAME_EXACT | 0x1234, KEY_OF(1));
	SAMPLES(s, 1, KEY_OF(3), KEY_OF(2));
	story__write(s, "weft.data");
	WEFT_OK("seal");
	SHELL("mkdir -p src/org/shop; printf 'one\\r\\ntwo' >src/org/shop/Cart.java");
	rows = WEFT_ROWS("lines", "org.shop.Cart.add", "--source-dir", "src");
	EXPECT_STREQ("1:750/0/750 2:0/0/250 ", figures(rows));
	EXPECT_STREQ("one", row__str(rows__at(rows, 0), "text"));
	EXPECT_STREQ("two", row__str(rows__at(rows, 1), "text"));
}

TEST(lines_that_are_added_later_are_those_of_a_first_seal)
{
	write_raw();
	SHELL("cp weft.data first.data");
	WEFT_OK("seal", "--lines", "first.data");
	WEFT_OK("seal");
	EXPECT_FALSE(strstr(stacks_of("weft.data"), "sample.c"));
	EXPECT_CONTAINS("added the lines of 4 places", WEFT_OK("seal", "--lines")->err);
	EXPECT_STREQ(stacks_of("first.data"), stacks_of("weft.data"));
	EXPECT_STREQ(WEFT_OK("dump", "--json", "first.data")->out, WEFT_OK("dump", "--json")->out);

	SHELL("rm app");
	EXPECT_CONTAINS("already sealed", WEFT_OK("seal", "--lines")->err);
	EXPECT_STREQ("10:300/0/300 11:0/400/900 ", figures(WEFT_ROWS("lines", "exported")));
}

TEST(another_build_gives_no_lines)
{
	const struct command *lines;
	const char *before;

	write_sealed();
	before = stacks_of("weft.data");
	sample__build("gcc -fno-plt", "app");
	EXPECT_CONTAINS("/app (file has changed)", WEFT_OK("seal", "--lines")->err);
	EXPECT_STREQ(before, stacks_of("weft.data"));
	lines = WEFT_OK("lines", "exported", "--json");
	EXPECT_CONTAINS("/app is not at hand (file has changed)", lines->err);
	EXPECT_STREQ("null:700/0/1000 ", figures(rows__parse(lines->out)));
}

TEST(one_line_names_the_missing_debug_file_and_its_command_works)
{
	const char *id, *advice;

	write_raw();
	SHELL("cp weft.data first.data");
	WEFT_OK("seal", "first.data");
	SHELL("strip app");
	id = sample__build_id("app");
	advice = test__format("/app has frames without names: they need its debug file "
			      ".build-id/%.2s/%s.debug. With that in DIR, run: "
			      "weft seal --debug-dir DIR weft.data\n",
			      id, id + 2);
	EXPECT_CONTAINS(advice, WEFT_OK("seal")->err);
	EXPECT_CONTAINS(advice, WEFT_OK("stacks")->err);
	EXPECT_CONTAINS(advice, WEFT("lines", "hidden")->err);

	EXPECT_CONTAINS("added the names of 1 place", WEFT_OK("seal", "--debug-dir", "debug")->err);
	EXPECT_STREQ(stacks_of("first.data"), stacks_of("weft.data"));
	EXPECT_STREQ("", WEFT_OK("stacks")->err);
	EXPECT_CONTAINS("debug/app.debug", WEFT_OK("info", "--maps")->out);

	/* The stripped file alone takes no name away. */
	EXPECT_CONTAINS("/app (no DWARF)", WEFT_OK("seal", "--lines")->err);
	EXPECT_STREQ(stacks_of("first.data"), stacks_of("weft.data"));
}

TEST(a_binary_that_was_missing_gives_its_names_later)
{
	write_raw();
	SHELL("cp weft.data first.data");
	WEFT_OK("seal", "--lines", "first.data");
	SHELL("mkdir later; mv app later");
	EXPECT_CONTAINS("without names: file not found", WEFT_OK("seal")->err);
	WEFT_OK("seal", "--lines", "--debug-dir", "later");
	EXPECT_STREQ(stacks_of("first.data"), stacks_of("weft.data"));
}

TEST(an_older_capture_says_that_it_lacks_addresses)
{
	RUN_OK("cp", TEST_SOURCE_DIR "/fixtures/v1/sealed.data", "weft.data");
	EXPECT_CONTAINS("lacks the addresses of its frames", WEFT_OK("seal", "--lines")->err);
	RUN_OK("cmp", TEST_SOURCE_DIR "/fixtures/v1/sealed.data", "weft.data");
	EXPECT_CONTAINS("lacks the addresses", WEFT_OK("lines", "main", "--wall")->err);
}

TEST(damage_to_the_addresses_costs_only_the_lines)
{
	const char *before;
	size_t size;
	char *bytes;

	write_sealed();
	before = stacks_of("weft.data");
	bytes = test__read_file("weft.data", &size);
	bytes[find_chunk(bytes, size, CHUNK_ADDRESSES, 0) + sizeof(struct chunk_header)] ^= 1;
	test__write_file("weft.data", bytes, size);
	EXPECT_STREQ(before, stacks_of("weft.data"));
	EXPECT_CONTAINS("damaged in its table of addresses", WEFT_OK("lines", "exported")->err);
	EXPECT_STREQ("null:700/0/1000 ", figures(WEFT_ROWS("lines", "exported")));
}

struct copy {
	struct address_table table;
	uint32_t sequence;
	bool garbles;
};

static int copy_payload(void *ctx, const void *payload, size_t size)
{
	struct copy *copy = ctx;
	char *bytes = memcpy(test__keep(malloc(size)), payload, size);

	if (copy->garbles)
		bytes[lrand48() % size] = (char)lrand48();
	return address_table__decode(&copy->table, copy->sequence++, bytes, size);
}

/* Fills the table with variants of one stack that is 64 frames deep. */
static struct stack_table *make_variants(struct address_table *table, uint32_t count,
					 file_addresses_t *last)
{
	struct stack stack = { .ended = END_ROOT };
	struct stack_table *stacks;
	struct ev_stack named;
	uint32_t frame;

	ASSERT_EQ(0, stack_table__new(&stacks));
	ASSERT_EQ(0, stack_table__add_frame(stacks, &(struct frame){ "f", .binary = APP }, &frame));
	for (int i = 0; i < 64; i++) {
		ASSERT_EQ(0, stack_table__add_path(stacks, stack.path, frame, &stack.path));
		ASSERT_EQ(0, vec__push(last, UINT64_MAX - i));
	}
	ASSERT_EQ(0, stack_table__add_stack(stacks, &stack, &named.stack));
	for (uint32_t i = 1; i <= count; i++) {
		last->items[0] = i;
		ASSERT_EQ(0, address_table__add(table, stacks, last, &named));
		ASSERT_EQ(i, named.variant);
	}
	return stacks;
}

TEST(addresses_read_back_from_several_chunks)
{
	const uint32_t count = 70000;
	file_addresses_t last = { 0 }, found = { 0 };
	struct address_table table = { 0 };
	struct stack_table *stacks = make_variants(&table, count, &last);
	struct copy copy = { 0 };

	ASSERT_EQ(0, address_table__encode(&table, copy_payload, &copy));
	EXPECT_EQ(3, copy.sequence);
	ASSERT_EQ(0, address_table__find(&copy.table, stacks,
					 (struct ev_stack){ 1, .variant = count }, &found));
	ASSERT_EQ(last.count, found.count);
	EXPECT_EQ(0, memcmp(last.items, found.items, last.count * sizeof(*last.items)));
	address_table__clear(&copy.table);
	address_table__clear(&table);
	stack_table__delete(stacks);
	vec__free(&last);
	vec__free(&found);
}

TEST(garbled_addresses_are_refused_or_fit_their_stack)
{
	file_addresses_t list = { 0 };
	struct address_table table = { 0 };
	struct stack_table *stacks = make_variants(&table, 3, &list);
	int refused = 0;

	for (int i = 0; i < 1000; i++) {
		struct copy copy = { .garbles = true };

		refused += address_table__encode(&table, copy_payload, &copy) == -EBADMSG;
		ASSERT_EQ(0, address_table__find(&copy.table, stacks,
						 (struct ev_stack){ 1, .variant = 2 }, &list));
		ASSERT_TRUE(!list.count || list.count == 64);
		address_table__clear(&copy.table);
	}
	EXPECT_GT(refused, 0);
	address_table__clear(&table);
	stack_table__delete(stacks);
	vec__free(&list);
}

static const char *pprof(const char *report)
{
	return RUN_OK("go", "tool", "pprof", report, "-unit=us", "cpu.pb.gz")->out;
}

TEST_HOST(pprof_has_the_main_binary_first_each_build_and_addresses)
{
	const char *raw, *id;
	uint64_t spot;
	struct story *s;

	test__set_timeout(180); /* go may have to build the tool first */
	sample__build("gcc", "app");
	spot = sample__address("app", "spot");
	id = sample__build_id("app");
	s = begin();
	map(s, APP, test__path("app"), id);
	map(s, 3, test__path("app"), "0123");
	map(s, 4, "/nowhere/tool", "4567");
	map(s, 5, "/nowhere/libc.so.6", "89ab");
	/* The heaviest stack is another program's, and a library is under them all. */
	SAMPLES(s, 4, FRAME_EXACT | BASE(4), BASE(5) + 1);
	SAMPLES(s, 3, HERE(spot), BASE(5) + 1);
	SAMPLES(s, 2, HERE(spot + 1), BASE(5) + 1);
	SAMPLES(s, 1, FRAME_EXACT | (BASE(3) + spot), BASE(5) + 1);
	story__write(s, "weft.data");
	WEFT_OK("seal");
	WEFT_OK("export", "--on-cpu", "-o", "cpu.pb.gz");
	EXPECT_CONTAINS(test__format("File: app\nBuild ID: %s\n", id), pprof("-top"));
	raw = pprof("-raw");
	EXPECT_CONTAINS("/app 0123 [FN]", raw);
	EXPECT_CONTAINS(test__format("0x%" PRIx64 " M=1 exported", spot), raw);
	EXPECT_CONTAINS(test__format("0x%" PRIx64 " M=1 exported", spot + 1), raw);

	WEFT_OK("seal", "--lines");
	WEFT_OK("export", "--on-cpu", "-o", "cpu.pb.gz");
	EXPECT_CONTAINS("300us 30.00%  inner (inline)", pprof("-top"));
}
