/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the recorder tells the BPF program of each static probe. */
#ifndef WEFT_USDT_SITE_H
#define WEFT_USDT_SITE_H

#include "call_site.h"

#define USDT_ARGS_MAX	 12   /* as in <sys/sdt.h> */
#define USDT_TEXT_MAX	 2048 /* of all the arguments of one hit */
#define USDT_NUMBER_ROOM 24   /* for any number, or for the word that stands for a missing value */
#define USDT_CUT_MARK	 "..."

enum usdt_format {
	USDT_SKIPPED,
	USDT_DECIMAL,
	USDT_HEX,
	USDT_STRING,
	USDT_UNREADABLE, /* the recorder does not understand where it is */
};

/* The value is base + index * scale + displacement, or what is stored there. */
struct usdt_operand {
	__u64 displacement;
	__u8 base; /* as in struct jump_operand */
	__u8 index;
	__u8 scale;
	__u8 in_memory;
};

struct usdt_argument {
	struct usdt_operand operand;
	__u16 limit; /* the most bytes of a string */
	__u8 format; /* enum usdt_format */
	__u8 size;
	__u8 is_signed;
};

/* A probe's cookie is the index of its site. Most fields are those of its struct ev_probe. */
struct usdt_site {
	__u64 address; /* as the file's own tables have it */
	__u32 probe;
	__u32 span;
	__u8 kind;
	__u8 triggers; /* a bit for each that looks at the span */
	__u8 argument_count;
	struct usdt_argument arguments[USDT_ARGS_MAX]; /* only those that are recorded */
};

#endif
