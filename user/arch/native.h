/* What a build has only for the architecture that it runs on. Each has a folder native/ for that. */
#ifndef WEFT_ARCH_NATIVE_H
#define WEFT_ARCH_NATIVE_H

/* A function of weft's own, for measuring probes on. The kernel must step its first instruction. */
struct probe_stub {
	void (*call)(void);
	const char *emulated, *last; /* two more of its instructions */
};

extern const struct probe_stub native_probe_stub;

#endif
