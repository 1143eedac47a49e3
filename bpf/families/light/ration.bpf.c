// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "families/light/ration.h"

struct sleeper sleepers[SLEEPERS];
