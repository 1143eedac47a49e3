/* Device interrupts, vectors and softirqs. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/util.h"
#include "record/family.h"
#include "weft.skel.h"

#define IRQ_DIRECTORY "/sys/kernel/irq/"

/* Interrupts are followed for the scheduler's sake too: they may be who did a wakeup. */
#define INTERRUPT_USERS (FAMILY_IRQ | FAMILY_SCHED | FAMILY_TRAP)

/* Reads the first line of a file, without its newline. It is empty if there is none. */
static void read_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, size, file))
		line[0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	if (file)
		fclose(file);
}

static bool vectors_are_irqs(void)
{
	return arch__native()->vectors->action;
}

/* The number of the vector that comes as this irq, or 0. */
static uint8_t vector_of_irq(unsigned int irq)
{
	char path[64], action[64], line[32];

	snprintf(path, sizeof(path), IRQ_DIRECTORY "%u/actions", irq);
	read_line(path, action, sizeof(action));
	snprintf(path, sizeof(path), IRQ_DIRECTORY "%u/hwirq", irq);
	read_line(path, line, sizeof(line));
	for (const struct arch_vector *vector = arch__native()->vectors; vector->name; vector++) {
		if (!strcmp(action, vector->action) &&
		    (vector->line == ANY_LINE ||
		     (line[0] && vector->line == strtol(line, NULL, 10))))
			return (uint8_t)vector->number;
	}
	return 0;
}

static const char *lacks_vectors(const struct features *kernel)
{
	static const char *const tracepoints[][2] = { { "local_timer_entry", "local_timer_exit" },
						      { "irq_handler_entry", "irq_handler_exit" } };
	const char *const *pair = tracepoints[vectors_are_irqs()];

	if (!features__has_tracepoint(kernel, pair[0]))
		return pair[0];
	if (!features__has_tracepoint(kernel, pair[1]))
		return pair[1];
	return vectors_are_irqs() && access(IRQ_DIRECTORY, R_OK) ? IRQ_DIRECTORY : NULL;
}

static const char *lacks_preempt_count(const struct features *kernel)
{
	return features__layout(kernel)->hardirq_mask ? NULL : "preempt_count that its BTF locates";
}

static const struct feature feature_irqs = {
	.name = "irqs",
	.tracepoints = { "irq_handler_entry", "irq_handler_exit" },
	.families = INTERRUPT_USERS,
	.without = "the time of device interrupts goes to the task that they hit",
};

static const struct feature feature_vectors = {
	.name = "vectors",
	.families = INTERRUPT_USERS,
	.without = "the time of timers and IPIs goes to the task that they hit",
	.programs = { "on_vector_enter", "on_vector_exit" },
	.find_lack = lacks_vectors,
};

static const struct feature feature_softirqs = {
	.name = "softirqs",
	.tracepoints = { "softirq_entry", "softirq_exit" },
	.families = INTERRUPT_USERS,
	.without = "the time of softirqs goes to the task that they hit",
};

static const struct feature feature_softirq_raises = {
	.name = "softirq-raises",
	.tracepoints = { "softirq_raise" },
	.families = FAMILY_IRQ | FAMILY_LIGHT,
	.without = "who raised a softirq is not recorded",
};

static const struct feature feature_interrupt_context = {
	.name = "irq-context",
	.families = FAMILY_SCHED,
	.without = "the wakeups of an interrupt that has no tracepoint go to the task that it hit",
	.find_lack = lacks_preempt_count,
};

static const struct feature *const features[] = {
	&feature_irqs,		 &feature_vectors,	     &feature_softirqs,
	&feature_softirq_raises, &feature_interrupt_context, NULL
};

static void select_programs(const struct probes *probes)
{
	const struct weft_bpf *bpf = probes->bpf;

	if (!vectors_are_irqs())
		return;
	bpf_program__set_autoload(bpf->progs.on_vector_enter, false);
	bpf_program__set_autoload(bpf->progs.on_vector_exit, false);
	for (unsigned int irq = 0; irq < VECTOR_IRQS; irq++)
		bpf->rodata->config.vector_of_irq[irq] = vector_of_irq(irq);
}

static int attach_vector(struct probes *probes, const char *vector)
{
	const struct weft_bpf *bpf = probes->bpf;
	char entry[64], leave[64];
	int err;

	snprintf(entry, sizeof(entry), "%s_entry", vector);
	snprintf(leave, sizeof(leave), "%s_exit", vector);
	if (!features__has_tracepoint(probes->features, entry) ||
	    !features__has_tracepoint(probes->features, leave))
		return 0;
	err = links__keep(&probes->links,
			  bpf_program__attach_raw_tracepoint(bpf->progs.on_vector_enter, entry),
			  entry);
	if (err)
		return err;
	return links__keep(&probes->links,
			   bpf_program__attach_raw_tracepoint(bpf->progs.on_vector_exit, leave),
			   leave);
}

static int attach(struct probes *probes)
{
	int err = 0;

	if (!probes__use(probes, &feature_vectors) || vectors_are_irqs())
		return 0;
	for (const struct arch_vector *vector = arch__native()->vectors; !err && vector->name;
	     vector++)
		err = attach_vector(probes, vector->name);
	return err;
}

static const char *const softirqs[] = {
	"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
	"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
};

static int add_irq_names(struct names *names)
{
	glob_t found;
	int err = 0;

	if (glob(IRQ_DIRECTORY "*/actions", GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; !err && i < found.gl_pathc; i++) {
		const uint64_t irq = strtoull(found.gl_pathv[i] + strlen(IRQ_DIRECTORY), NULL, 10);
		char name[256];

		read_line(found.gl_pathv[i], name, sizeof(name));
		if (name[0])
			err = names__set(names, NAME_IRQ, irq, name);
	}
	globfree(&found);
	return err;
}

static int add_names(struct names *names)
{
	int err = 0;

	for (const struct arch_vector *vector = arch__native()->vectors; !err && vector->name;
	     vector++)
		err = names__set(names, NAME_VECTOR, vector->number, vector->name);
	for (size_t i = 0; !err && i < ARRAY_SIZE(softirqs); i++)
		err = names__set(names, NAME_SOFTIRQ, i, softirqs[i]);
	if (!err)
		err = names__set(names, NAME_SOFTIRQ, NUMBER_UNKNOWN, "unknown");
	if (!err)
		err = names__set(names, NAME_VECTOR, NUMBER_UNKNOWN, "unknown");
	if (err)
		return err;
	return add_irq_names(names);
}

const struct record_family irq_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE },
	.select = select_programs,
	.attach = attach,
	.add_names = add_names,
};
