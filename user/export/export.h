/* The formats of weft export: what each is given, and the function that writes it. */
#ifndef WEFT_EXPORT_EXPORT_H
#define WEFT_EXPORT_EXPORT_H

#include <stdio.h>

#include "analysis/profiles/profile.h"

/* Which time a profile shows. */
enum export_view {
	VIEW_WALL,
	VIEW_ON_CPU,
	VIEW_OFF_CPU,
	VIEW_CALLS,
	VIEWS,
};

enum profile_kind export_view__profile(enum export_view view);

struct flame;

/* The output is new and empty, and is thrown away unless the format returns 0. */
struct export_job {
	struct replay *replay;
	enum export_view view; /* VIEW_WALL unless the format takes a view */
	const char *name;      /* of the output, for messages */
	FILE *file;	       /* the caller flushes and closes it, and reports its errors */
	struct replay *before; /* only for svg: a capture to compare with; or NULL */
	struct flame *flame;   /* only for svg, which takes it: what to draw in place of a replay */
	const char *title;     /* of that */
};

/* Writes to the job's file, and reports a failure, so that a long export can end early. */
int export_job__write(const struct export_job *job, const void *bytes, size_t size);

void warn_if_too_large_to_view(uint64_t bytes);

int export_perfetto(const struct export_job *job);
int export_chrome(const struct export_job *job);
int export_html(const struct export_job *job);
int export_sqlite(const struct export_job *job);

int export_pprof(const struct export_job *job);
int export_folded(const struct export_job *job);
int export_svg(const struct export_job *job);
int export_speedscope(const struct export_job *job);
int export_firefox(const struct export_job *job);

#endif
