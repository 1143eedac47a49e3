#include "unwind/runtimes/hooks.h"

extern const struct runtime_hooks go_hooks;

const struct runtime_hooks *const all_runtime_hooks[] = { &go_hooks, NULL };
