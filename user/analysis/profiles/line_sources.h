/* The source that belongs to hot lines, how far it can be trusted, and the two together as rows. */
#ifndef WEFT_ANALYSIS_PROFILES_LINE_SOURCES_H
#define WEFT_ANALYSIS_PROFILES_LINE_SOURCES_H

#include "analysis/profiles/hot_lines.h"
#include "base/table.h"
#include "symbols/source_file.h"

enum source_state {
	SOURCE_UNKNOWN, /* the frames name no file */
	SOURCE_MISSING,
	SOURCE_TOO_SHORT, /* it lacks a line that was recorded, so it is another; it has no text */
	SOURCE_NEWER_THAN_CAPTURE,
	SOURCE_NEWER_THAN_BINARY,
	SOURCE_FOUND,
};

struct line_source {
	enum source_state state;
	struct source_file file;
};

struct lines_answer {
	const struct replay *replay;
	const struct profile *profile;
	const struct hot_lines *hot;
	const struct source_search *search;
};

/* The caller closes its file, whether or not this fails. */
int line_source__open(struct line_source *source, const struct lines_answer *answer,
		      const struct hot_part *part);

int tabulate_hot_lines(const struct lines_answer *answer, struct sink *sink);

#endif
