#include "export/html/document.h"

#include "base/embed.h"
#include "base/util.h"

#define SLOT "@@"

EMBED_TEXT(page_markup, "web/page/page.html");
EMBED_TEXT(page_style, "web/page/page.css");
EMBED_TEXT(page_format_script, "web/shared/format.js");
EMBED_TEXT(page_search_script, "web/shared/search.js");
EMBED_TEXT(page_dom_script, "web/page/dom.js");
EMBED_TEXT(page_states_script, "web/page/states.js");
EMBED_TEXT(page_strip_script, "web/page/strip.js");
EMBED_TEXT(page_threads_script, "web/page/threads.js");
EMBED_TEXT(page_commands_script, "web/page/commands.js");
EMBED_TEXT(page_address_script, "web/page/address.js");
EMBED_TEXT(page_page_profile_script, "web/page/page-profile.js");
EMBED_TEXT(page_sources_script, "web/page/sources.js");
EMBED_TEXT(page_selection_script, "web/page/selection.js");
EMBED_TEXT(page_rows_script, "web/page/rows.js");
EMBED_TEXT(page_painter_script, "web/page/painter.js");
EMBED_TEXT(page_loader_script, "web/page/loader.js");
EMBED_TEXT(page_timeline_script, "web/page/timeline.js");
EMBED_TEXT(page_why_script, "web/page/why.js");
EMBED_TEXT(page_details_script, "web/page/details.js");
EMBED_TEXT(page_flame_script, "web/page/flame.js");
EMBED_TEXT(page_table_script, "web/page/table.js");
EMBED_TEXT(page_pane_script, "web/page/pane.js");
EMBED_TEXT(page_main_script, "web/page/main.js");

/* Each part takes the place of the markup's next slot. */
void document__add_start(struct strbuf *out, bool is_live)
{
	const char *const parts[] = { is_live ? "'self'" : "'none'", page_style };
	const char *markup = page_markup;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const char *slot = strstr(markup, SLOT);

		strbuf__add(out, markup, (size_t)(slot - markup));
		strbuf__puts(out, parts[i]);
		markup = slot + strlen(SLOT);
	}
	strbuf__puts(out, markup);
	strbuf__puts(out, "<script id=\"data\" type=\"application/json\">");
}

void document__add_end(struct strbuf *out)
{
	/* Each may use those before it as it is loaded. */
	const char *const scripts[] = {
		page_format_script,   page_search_script,    page_dom_script,
		page_states_script,   page_strip_script,     page_threads_script,
		page_commands_script, page_address_script,   page_page_profile_script,
		page_sources_script,  page_selection_script, page_rows_script,
		page_painter_script,  page_loader_script,    page_timeline_script,
		page_why_script,      page_details_script,   page_flame_script,
		page_table_script,    page_pane_script,	     page_main_script,
	};

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		strbuf__puts(out, "</script>\n<script>");
		strbuf__puts(out, scripts[i]);
	}
	strbuf__puts(out, "</script>\n</body>\n</html>\n");
}
