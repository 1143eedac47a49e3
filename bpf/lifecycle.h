/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef WEFT_LIFECYCLE_H
#define WEFT_LIFECYCLE_H

#include "task.h"

/* Sends a lifecycle event that has no payload. */
__hidden void lifecycle__send_bare(enum event_type type, task_id_t id, __u64 now);

#endif
