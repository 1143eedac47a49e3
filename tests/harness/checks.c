/* What the assertions compare, and how they complain. */
#include <math.h>
#include <string.h>

#include "harness/harness.h"

bool test__check(const char *where, bool held, const char *complaint)
{
	if (!held)
		test__fail(where, "%s", complaint);
	return held;
}

bool test__compare(const char *where, const char *a_text, long double a,
		   enum test_relation relation, const char *b_text, long double b)
{
	const struct {
		const char *sign;
		bool held;
	} relations[] = {
		[TEST_EQ] = { "==", a == b }, [TEST_NE] = { "!=", a != b },
		[TEST_LT] = { "<", a < b },   [TEST_LE] = { "<=", a <= b },
		[TEST_GT] = { ">", a > b },   [TEST_GE] = { ">=", a >= b },
	};

	if (relations[relation].held)
		return true;
	test__fail(where, "expected %s %s %s, but they are %.20Lg and %.20Lg", a_text,
		   relations[relation].sign, b_text, a, b);
	return false;
}

bool test__check_near(const char *where, const char *text, long double expected, long double actual,
		      long double tolerance)
{
	if (fabsl(expected - actual) <= tolerance)
		return true;
	test__fail(where, "%s is %.20Lg, not within %.12Lg of %.20Lg", text, actual, tolerance,
		   expected);
	return false;
}

bool test__check_streq(const char *where, const char *text, const char *expected,
		       const char *actual)
{
	if (expected && actual ? !strcmp(expected, actual) : expected == actual)
		return true;
	test__fail(where, "%s is \"%s\", not \"%s\"", text, actual ? actual : "(null)",
		   expected ? expected : "(null)");
	return false;
}

bool test__check_contains(const char *where, const char *text, const char *needle,
			  const char *haystack)
{
	if (haystack && strstr(haystack, needle))
		return true;
	test__fail(where, "%s lacks \"%s\":\n%s", text, needle, haystack ? haystack : "(null)");
	return false;
}
