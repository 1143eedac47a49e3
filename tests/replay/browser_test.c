#include <string.h>

#include "harness/browser.h"

TEST(browser_delivers_input)
{
	static const char page[] = "<!DOCTYPE html><p>text</p><script>const seen = [];"
				   "for (const type of ['click', 'wheel', 'keydown'])"
				   "addEventListener(type, () => seen.push(type))</script>";
	struct browser *browser;
	struct point at;

	test__write_file("page.html", page, strlen(page));
	browser = browser__open(test__path("page.html"));
	at = browser__locate(browser, "document.querySelector('p')");
	browser__click(browser, at);
	browser__wheel(browser, at, -100);
	browser__press(browser, "w");
	EXPECT_STREQ("click,wheel,keydown", browser__string(browser, "seen.join()"));
	browser__close(browser);
}
