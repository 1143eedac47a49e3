/* Static probes, in a workload of the tests' own. */
#include <stdio.h>
#include <string.h>

#include "live/attach.h"

#define SLOW_TEXT "=slow \"\033[2J\" </script>\\xff"

static const char *workload(void)
{
	return live__workload("static_probes");
}

static const char *probes(const char *rest)
{
	return test__format("%s:shop:%s", workload(), rest);
}

static json_t *hits(const char *name)
{
	return rows__with_str(WEFT_ROWS("dump"), "probe", test__format("shop:%s", name));
}

/* Two of the four orders fail, and each of those is followed by 300 ms of idleness. */
static void expect_orders(void)
{
	const json_t *orders = rows__find_str(WEFT_ROWS("calls"), "function", "order");
	const json_t *slowest = WEFT_ROWS("calls", "--slowest", "9", "--function", "order");

	EXPECT_EQ(4, row__int(orders, "calls"));
	EXPECT_EQ(2, row__int(orders, "no_return"));
	ASSERT_EQ(2, rows__count(slowest));
	EXPECT_NEAR(rows__sum(slowest, "total_ns"), row__int(orders, "total_ns"), 200 * MS);
	EXPECT_GE(row__int(rows__at(slowest, 0), "total_ns"), 60 * MS);
	EXPECT_STREQ(SLOW_TEXT, row__str(rows__at(slowest, 0), "arguments"));
}

static void expect_harmless(const struct command *weft)
{
	EXPECT_CONTAINS("=slow", weft->out);
	EXPECT_FALSE(strpbrk(weft->out, "\033\xff"));
}

TEST_HOST(usdt_pairs_make_spans_that_show_their_text)
{
	RECORD("-g", "--usdt", probes("order__*:str"), "--usdt", probes("pack_*"), "--",
	       workload());
	expect_orders();
	EXPECT_EQ(1, row__int(rows__find_str(WEFT_ROWS("calls", "--tree"), "function", "pack"),
			      "depth"));
	EXPECT_STREQ(SLOW_TEXT,
		     row__str(rows__only(WEFT_ROWS("why", "--slowest", "1", "--function", "order")),
			      "arguments"));
	expect_harmless(WEFT_OK("why", "--function", "order"));
	EXPECT_CONTAINS("Left out: 2 whose", WEFT_OK("why", "--function", "order")->out);
	expect_harmless(WEFT_OK("calls", "--slowest", "1"));
	expect_harmless(WEFT_OK("calls", "--trace"));
	expect_harmless(WEFT_OK("dump"));
	EXPECT_CONTAINS("'=slow", WEFT_OK("calls", "--slowest", "1", "--csv")->out);
	live__expect_whole_capture();
}

TEST(usdt_raises_the_semaphore_of_a_running_process)
{
	struct command *shop = command__start(ARGV(workload(), "gate")), *weft;

	command__await_output(shop, "ready");
	weft = ATTACH("--no-follow", "--usdt", probes("order__*:str"), "-p", attach__id(shop->pid));
	live__open_gate();
	command__require_success(command__wait(shop));
	command__require_success(command__wait(weft));
	expect_orders();
}

TEST(usdt_reads_each_kind_of_argument_and_only_on_request)
{
	const struct command *weft = RECORD("--usdt", probes("numbers:int,hex,int,int,int,int,int"),
					    "--usdt", probes("strings:str5,str5,str,str,str"),
					    "--usdt", probes("order__start"), "--", workload());
	const json_t *numbers = rows__only(hits("numbers")), *strings = rows__only(hits("strings"));

	EXPECT_STREQ(
		"[\"-5\",\"0xfe\",\"-7\",\"-12\",\"13\",\"18446744073709551615\",\"[unreadable]\"]",
		json__text(row__get(numbers, "args")));
	EXPECT_FALSE(row__bool(numbers, "args_cut"));
	EXPECT_CONTAINS("cannot read argument 7 of shop:numbers", weft->err);
	EXPECT_STREQ("[\"12345\",\"12345...\",\"[null]\",\"[unreadable]\",\"untouched\"]",
		     json__text(row__get(strings, "args")));
	EXPECT_TRUE(row__bool(strings, "args_cut"));

	EXPECT_CONTAINS("order__start alone makes no span", weft->err);
	EXPECT_EQ(4, rows__count(rows__with_str(hits("order__start"), "kind", "instant")));
	EXPECT_FALSE(strstr(WEFT_OK("dump")->out, "quick"));
	EXPECT_CONTAINS("no two static probes", WEFT_OK("calls")->err);
}

TEST_HOST(usdt_spans_nest_with_traced_calls)
{
	const json_t *paths;

	RECORD("--calls", test__format("%s:order", workload()), "--usdt", probes("pack_*"),
	       "--usdt", probes("numbers:_,int"), "--", workload());
	paths = WEFT_ROWS("calls", "--tree");
	EXPECT_EQ(2, rows__count(paths));
	EXPECT_EQ(4, row__int(rows__find_str(paths, "function", "pack"), "calls"));
	EXPECT_EQ(1, row__int(rows__find_str(paths, "function", "pack"), "depth"));
	EXPECT_STREQ("[\"254\"]", json__text(row__get(rows__only(hits("numbers")), "args")));
}

/* Were the failed order's start taken for the slow one's, the span would include the idle time. */
TEST_HOST(usdt_spans_fire_the_call_trigger)
{
	const json_t *trigger, *slowest;

	RECORD("-g", "--flight", "10s", "--trigger", "call:order>55ms", "--usdt",
	       probes("order__*:str"), "--", workload());
	trigger = rows__find_str(WEFT_ROWS("dump"), "type", "trigger");
	slowest = rows__only(WEFT_ROWS("calls", "--slowest", "1"));
	EXPECT_NEAR(row__int(slowest, "total_ns"), row__int(trigger, "span_ns"), 50 * MS);
}

static void expect_refusal(int status, const char *text, const char *pattern)
{
	const struct command *weft = TRY_RECORD("--usdt", pattern, "--", "touch", "ran");

	EXPECT_EQ(status, weft->status);
	EXPECT_CONTAINS(text, weft->err);
	EXPECT_NE(0, remove("ran"));
}

TEST_HOST(usdt_refuses_bad_input_and_lists_what_there_is)
{
	expect_refusal(2, "is not BINARY:PROVIDER:NAME", "a:b");
	expect_refusal(2, "is not BINARY:PROVIDER:NAME", "a::c");
	expect_refusal(2, "'text' is no type", "a:b:c:text");
	expect_refusal(2, "'str0' is no type", "a:b:c:str0");
	expect_refusal(2, "at most 12", "a:b:c:_,_,_,_,_,_,_,_,_,_,_,_,int");
	expect_refusal(2, "2048 fit", "a:b:c:str2000,str");
	expect_refusal(125, "--usdt: cannot open no-such-file", "no-such-file:b:c");
	expect_refusal(125, "has no static probes",
		       test__format("%s:b:c", live__workload("calls")));
	expect_refusal(125, "no provider 'b'. It has: shop", test__format("%s:b:c", workload()));
	expect_refusal(125, "It has: numbers, order__done, order__start, pack_begin", probes("c"));
	expect_refusal(125, "argument 2: shop:order__* has no such", probes("order__*:str,int"));
	expect_refusal(125, "too small to point to a string", probes("numbers:str"));
}
