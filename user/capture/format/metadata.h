/* A capture's info and names as the keys and values that its file holds. */
#ifndef WEFT_CAPTURE_FORMAT_METADATA_H
#define WEFT_CAPTURE_FORMAT_METADATA_H

#include <stdio.h>

#include "capture/info.h"
#include "capture/names.h"

/* The caller checks the stream for errors. */
void capture_info__encode(const struct capture_info *info, FILE *out);
void names__encode(const struct names *names, FILE *out);

/* An info that decoding fills in owns its strings. */
void capture_info__init(struct capture_info *info);
void capture_info__clear(struct capture_info *info);

/* Each sets what the payload has, and skips unknown keys. Returns 0, -EBADMSG or -ENOMEM. */
int capture_info__decode(struct capture_info *info, const char *payload, size_t size);
int names__decode(struct names *names, const char *payload, size_t size);

#endif
