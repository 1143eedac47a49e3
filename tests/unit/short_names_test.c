#include "harness/harness.h"
#include "query/short_names.h"

static const char *shortened(const char *name)
{
	struct strbuf out = { 0 };
	const char *text;

	shorten_name(name, &out);
	text = test__format("%s", strbuf__text(&out));
	strbuf__free(&out);
	return text;
}

TEST(long_names_keep_what_tells_their_functions_apart)
{
	static const char *const names[][2] = {
		{ "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >::insert",
		  "std::vector<...>::insert" },
		{ "std::__cxx11::basic_string<char, std::char_traits<char> >::append",
		  "std::basic_string<...>::append" },
		{ "(anonymous namespace)::parse[abi:cxx11]", "parse" },
		{ "std::operator<< <std::char_traits<char> >", "std::operator<< <...>" },
		{ "run(std::string const&, int)::{lambda()#1}::operator()",
		  "run(...)::{lambda()#1}::operator()" },
		{ "<tokio::time::timeout::Timeout<T> as core::future::future::Future>::poll",
		  "tokio::time::timeout::Timeout<T>::poll" },
		{ "<F as core::future::Future>::poll", "core::future::Future::poll" },
		{ "<str as core::fmt::Display>::fmt", "str::fmt" },
		{ "app::serve::{{closure}}::{{closure}}", "app::serve::{closure}" },
		{ "app::serve::{async_fn#0}::<fn(u32) -> alloc::string::String>",
		  "app::serve::<...>" },
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		EXPECT_STREQ(names[i][1], shortened(names[i][0]));
}

TEST(names_with_nothing_to_spare_or_that_do_not_parse_stay)
{
	static const char *const names[] = {
		"main",
		"Box<int>::operator->",
		"Key::operator<",
		"net/http.(*persistConnWriter).Write",
		"std::map<int, std::vector<lo...",
		"<>",
		"<<<<<<<<<<<<a>>>>>>>>>>>>::f",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		EXPECT_STREQ(names[i], shortened(names[i]));
}
