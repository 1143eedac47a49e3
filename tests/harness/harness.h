/*
 * Tests and their assertions. Each test runs in a process of its own, with a time limit, and what
 * it prints is shown only if it fails. Whatever the harness returns lives until the test ends.
 */
#ifndef WEFT_TESTS_HARNESS_H
#define WEFT_TESTS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether this program, and the weft beside it, are built with ASan. */
#ifdef __clang__
#define TEST_SANITIZED __has_feature(address_sanitizer)
#else
#define TEST_SANITIZED 0
#endif

enum test_place {
	TEST_ANYWHERE,
	TEST_ON_HOST,
	TEST_IN_VM,
};

struct test {
	const char *name;
	const char *file;
	void (*run)(void);
	enum test_place place;
	struct test *next;
};

#define TEST_AT(id, where)                                                     \
	static void test_##id(void);                                           \
	__attribute__((constructor)) static void register_##id(void)           \
	{                                                                      \
		static struct test test = { #id, __FILE__, test_##id, where }; \
		test__register(&test);                                         \
	}                                                                      \
	static void test_##id(void)

#define TEST(name) TEST_AT(name, TEST_ANYWHERE)
/*
 * Needs more than busybox, or is the same on every kernel. Not run, and not counted, in the guest.
 */
#define TEST_HOST(name) TEST_AT(name, TEST_ON_HOST)
/* Watches or changes the whole machine. Not run, and not counted, on the host. */
#define TEST_VM(name) TEST_AT(name, TEST_IN_VM)

/*
 * A failed EXPECT marks the test and goes on; it yields whether it held. A failed ASSERT ends the
 * test, also from within a helper. The comparisons take integers, floats and pointers, and compare
 * their values exactly, whatever their types: EXPECT_LT(a, b) is a < b.
 */
#define EXPECT_EQ(expected, actual)    TEST_COMPARE(expected, TEST_EQ, actual)
#define EXPECT_NE(a, b)		       TEST_COMPARE(a, TEST_NE, b)
#define EXPECT_LT(a, b)		       TEST_COMPARE(a, TEST_LT, b)
#define EXPECT_LE(a, b)		       TEST_COMPARE(a, TEST_LE, b)
#define EXPECT_GT(a, b)		       TEST_COMPARE(a, TEST_GT, b)
#define EXPECT_GE(a, b)		       TEST_COMPARE(a, TEST_GE, b)
#define EXPECT_TRUE(condition)	       test__check(TEST_HERE, (condition), #condition " is false")
#define EXPECT_FALSE(condition)	       test__check(TEST_HERE, !(condition), #condition " is true")
#define EXPECT_STREQ(expected, actual) test__check_streq(TEST_HERE, #actual, expected, actual)
#define EXPECT_CONTAINS(needle, haystack) \
	test__check_contains(TEST_HERE, #haystack, needle, haystack)
/* The tolerance is absolute. */
#define EXPECT_NEAR(expected, actual, tolerance) \
	test__check_near(TEST_HERE, #actual, expected, actual, tolerance)

#define ASSERT_EQ(expected, actual)	  TEST_REQUIRE(EXPECT_EQ(expected, actual))
#define ASSERT_NE(a, b)			  TEST_REQUIRE(EXPECT_NE(a, b))
#define ASSERT_LT(a, b)			  TEST_REQUIRE(EXPECT_LT(a, b))
#define ASSERT_LE(a, b)			  TEST_REQUIRE(EXPECT_LE(a, b))
#define ASSERT_GT(a, b)			  TEST_REQUIRE(EXPECT_GT(a, b))
#define ASSERT_GE(a, b)			  TEST_REQUIRE(EXPECT_GE(a, b))
#define ASSERT_TRUE(condition)		  ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define ASSERT_FALSE(condition)		  ((condition) ? FAIL("%s is true", #condition) : (void)0)
#define ASSERT_STREQ(expected, actual)	  TEST_REQUIRE(EXPECT_STREQ(expected, actual))
#define ASSERT_CONTAINS(needle, haystack) TEST_REQUIRE(EXPECT_CONTAINS(needle, haystack))
#define ASSERT_NEAR(expected, actual, tolerance) \
	TEST_REQUIRE(EXPECT_NEAR(expected, actual, tolerance))

/* Both end the test, and take printf's arguments. */
#define FAIL(...) (test__fail(TEST_HERE, __VA_ARGS__), test__abort())
#define SKIP(...) test__skip(__VA_ARGS__)

/* An empty directory, which is the test's working directory and is removed after it. */
const char *test__dir(void);
/* The absolute path of @name in test__dir(). */
const char *test__path(const char *name);
/* The path of "weft" or "tests/workloads/NAME" in the build that this test program is part of. */
const char *test__built(const char *name);
__attribute__((format(printf, 1, 2))) char *test__format(const char *format, ...);
/* A file's content with a NUL after it. @size may be NULL. */
char *test__read_file(const char *path, size_t *size);
void test__write_file(const char *path, const void *data, size_t size);
/* Keeps @memory reachable until the test ends, so that it is no leak. Fails the test on NULL. */
void *test__keep(void *memory);
/* Gives the test @seconds from now, in place of the default limit. */
void test__set_timeout(unsigned int seconds);
bool test__in_vm(void);

/* The rest serves the macros above. */

enum test_relation {
	TEST_EQ,
	TEST_NE,
	TEST_LT,
	TEST_LE,
	TEST_GT,
	TEST_GE
};

#define TEST_STRING(x)	   #x
#define TEST_LINE(line)	   TEST_STRING(line)
#define TEST_HERE	   __FILE__ ":" TEST_LINE(__LINE__)
#define TEST_REQUIRE(held) ((held) ? (void)0 : test__abort())
#define TEST_IS_POINTER(x) (__builtin_classify_type(x) == __builtin_classify_type((void *)0))
/* A long double holds every 64-bit integer, signed or not. */
#define TEST_NUMBER(x) ((long double)__builtin_choose_expr(TEST_IS_POINTER(x), (uintptr_t)(x), (x)))
#define TEST_COMPARE(a, relation, b) \
	test__compare(TEST_HERE, #a, TEST_NUMBER(a), relation, #b, TEST_NUMBER(b))

void test__register(struct test *test);
bool test__check(const char *where, bool held, const char *complaint);
bool test__compare(const char *where, const char *a_text, long double a,
		   enum test_relation relation, const char *b_text, long double b);
bool test__check_near(const char *where, const char *text, long double expected, long double actual,
		      long double tolerance);
bool test__check_streq(const char *where, const char *text, const char *expected,
		       const char *actual);
bool test__check_contains(const char *where, const char *text, const char *needle,
			  const char *haystack);
__attribute__((format(printf, 2, 3))) void test__fail(const char *where, const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void test__skip(const char *format, ...);
__attribute__((noreturn)) void test__abort(void);

#endif
