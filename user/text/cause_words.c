#include "text/cause_words.h"

#include "query/waits.h"

#include <inttypes.h>
#include <string.h>

#define PATH_WIDTH 48

static const char *name_of(const struct path_task *who)
{
	return who && *path_task__name(who) ? path_task__name(who) : "an unnamed task";
}

/* For words that are about this task alone, and not about all of its name. */
static const char *own_name_of(const struct path_task *who)
{
	return who && who->name ? who->name : name_of(who);
}

void path_task__describe(struct strbuf *out, const struct path_task *who)
{
	strbuf__puts(out, own_name_of(who));
	if (who && who->label.tid)
		strbuf__printf(out, " (tid %u)", who->label.tid);
}

/* Several tasks never go by one's id, which would give that one more time than it had. */
static void add_tasks(struct strbuf *out, const struct explanation *explanation,
		      const struct tally *tasks, uint64_t total_ns)
{
	const struct path_task *most = explanation__task(explanation, tasks->top);

	if (tasks->by_key.count <= 1) {
		path_task__describe(out, most);
		return;
	}
	strbuf__printf(out, "%s (%zu tasks", name_of(most), tasks->by_key.count);
	if (most && most->label.tid && tasks->top_ns * 2 > total_ns) {
		if (most->name)
			strbuf__printf(out, "; %s, tid %u,", most->name, most->label.tid);
		else
			strbuf__printf(out, "; tid %u", most->label.tid);
		strbuf__printf(out, " for %s", format_duration(tasks->top_ns).text);
	}
	strbuf__putc(out, ')');
}

static void add_call(struct strbuf *out, const struct explanation *explanation,
		     const struct operation *operation)
{
	struct short_text spare;

	if (operation->syscall == SYSCALL_NONE)
		return;
	if (subject__is_gil(&operation->subject, explanation->path.replay->names)) {
		strbuf__puts(out, " on the " GIL_NAME);
		return;
	}
	if (operation->subject.kind == RESOURCE_FUTEX) {
		const char *lock = subject_label(explanation->path.replay->names,
						 &operation->subject, &spare);

		strbuf__printf(out, " on the lock or condition %s%s",
			       operation->subject.name ? "" : "at ", lock ?: "?");
		return;
	}
	strbuf__puts(out, " in ");
	operation__describe(operation, explanation->path.replay->names, PATH_WIDTH, out);
}

static void describe_work(const struct cause *cause, const struct explanation *explanation,
			  struct strbuf *out)
{
	strbuf__puts(out, " ran on a CPU");
	if (cause->kernel_ns * 5 < cause->total_ns)
		return;
	strbuf__printf(out, ", %s of that in the kernel",
		       format_share(cause->kernel_ns, cause->total_ns).text);
	if (cause->syscalls.top != SYSCALL_NONE && cause->syscalls.top_ns * 2 > cause->kernel_ns) {
		strbuf__puts(out, ", mostly");
		add_call(out, explanation, &(struct operation){ (uint32_t)cause->syscalls.top });
	}
}

/* That of all these tasks; or NULL. */
static const char *container_of(const struct explanation *explanation, const struct tally *tasks,
				struct short_text *spare)
{
	const struct names *names = explanation->path.replay->names;
	const struct path_task *most = explanation__task(explanation, tasks->top);
	const char *container = most ? container_label(names, most->cgroup, spare) : NULL;

	hashmap__for_each(&tasks->by_key, entry) {
		const struct path_task *who = explanation__task(explanation, entry->key);
		struct short_text other;

		if (!container || !who ||
		    strcmp(container, container_label(names, who->cgroup, &other) ?: "") != 0)
			return NULL;
	}
	return container;
}

static void add_neighbours(struct strbuf *out, const struct explanation *explanation,
			   const struct cause *cause)
{
	struct short_text spares[2];
	const char *own = container_of(explanation, &cause->tasks, &spares[0]);
	const char *theirs = container_of(explanation, &cause->others, &spares[1]);

	add_tasks(out, explanation, &cause->others, cause->total_ns);
	if (theirs && strcmp(theirs, own ?: "") != 0)
		strbuf__printf(out, " of the container %s", theirs);
}

static void describe_cpu_wait(const struct cause *cause, const struct explanation *explanation,
			      struct strbuf *out)
{
	if (TASK_IS_IDLE(cause->others.top)) {
		strbuf__puts(out, " waited for an idle CPU to wake up");
	} else if (cause->others.top) {
		strbuf__puts(out, " waited for a CPU, behind ");
		add_neighbours(out, explanation, cause);
	} else {
		strbuf__puts(out, " waited for a CPU");
	}
}

void interrupt__describe(enum context context, uint32_t number, const struct names *names,
			 struct strbuf *out)
{
	struct short_text spare;

	if (context == CONTEXT_TASK || number == NUMBER_UNKNOWN)
		strbuf__puts(out, "an interrupt");
	else
		strbuf__printf(out, "the %s %s",
			       context == CONTEXT_SOFTIRQ ? "softirq" : "interrupt",
			       number_label(names, mode_kind__names(context__mode_kind(context)),
					    number, &spare));
}

static void describe_interrupt(const struct cause_key *key, const struct names *names,
			       struct strbuf *out)
{
	strbuf__puts(out, " waited for ");
	interrupt__describe(key->context, key->number, names, out);
}

static void describe_kernel_lock(const struct cause *cause, const struct explanation *explanation,
				 const char *lock, struct strbuf *out)
{
	if (cause->key.runs) {
		strbuf__printf(out, " held the kernel lock %s and", lock);
		describe_work(cause, explanation, out);
		return;
	}
	strbuf__printf(out, " waited for the kernel lock %s", lock);
	add_call(out, explanation, &cause->key.operation);
	if (!cause->others.top)
		return;
	strbuf__puts(out, ", until it was released by ");
	add_tasks(out, explanation, &cause->others, cause->total_ns);
}

static void describe_restraint(const struct cause *cause, const struct explanation *explanation,
			       struct strbuf *out)
{
	static const struct {
		const char *what;
		const char *by; /* comes before the cgroup, if there is one */
	} words[RESTRAINT_KINDS] = {
		[RESTRAINT_DIRECT_RECLAIM] = { "had to reclaim memory, since the machine had too little free" },
		[RESTRAINT_CGROUP_RECLAIM] = { "had to reclaim memory", "at the limit of" },
		[RESTRAINT_COMPACTION] = { "had to compact memory, to reclaim a large page" },
		[RESTRAINT_QUOTA] = { "was throttled by the CPU quota", "of" },
		[RESTRAINT_SWAP_IN] = { "waited for memory that reclaim had swapped out",
					"at the limit of" },
		[RESTRAINT_REFAULT] = { "waited to read again what memory reclaim had evicted",
					"at the limit of" },
		[RESTRAINT_MEMORY_PENALTY] = { "was made to sleep, as reclaim could not get below memory.high",
					       "of" },
		[RESTRAINT_IO_LIMIT] = { "was held back by the I/O limit (io.max)", "of" },
		[RESTRAINT_DIRTY_PAGES] = { "was paused for having too many dirty pages", "in" },
		[RESTRAINT_FROZEN] = { "was frozen", "with" },
		[RESTRAINT_STEAL] = { "lost its CPU to the hypervisor (steal time)" },
	};
	const struct restraint *restraint = &cause->key.restraint;
	const char *by = restraint__by(restraint, explanation->path.replay->names);

	if (restraint->kind == RESTRAINT_KERNEL_LOCK) {
		describe_kernel_lock(cause, explanation, by ?: "?", out);
		return;
	}
	strbuf__printf(out, " %s", words[restraint->kind].what);
	if (by && words[restraint->kind].by)
		strbuf__printf(out, " %s the cgroup %s", words[restraint->kind].by, by);
	if (RESTRAINT_IS_RECLAIM(restraint->kind) && !cause->key.runs)
		strbuf__puts(out, ", and was off its CPU in the middle of that");
	if (restraint->kind != RESTRAINT_FROZEN && cause->key.operation.syscall != SYSCALL_NONE) {
		strbuf__putc(out, ',');
		add_call(out, explanation, &cause->key.operation);
	}
}

static void describe_leg(const struct cause *cause, struct strbuf *out)
{
	const struct tally *others = &cause->other_requests;

	if (cause->key.kind == CAUSE_NETWORK) {
		strbuf__printf(out, " waited for %s, which is outside the capture",
			       cause->key.endpoint);
	} else if (cause->key.kind == CAUSE_UNKNOWN) {
		strbuf__printf(out, " waited for %s, whose requests could not be told apart",
			       cause->key.endpoint);
	} else if (cause->key.kind == CAUSE_SET_ASIDE) {
		strbuf__printf(
			out,
			" had set the request on %s aside: for a timer, a pooled connection, or a call that could not be linked to it",
			cause->key.endpoint);
	} else if (others->by_key.count == 1) {
		strbuf__printf(out,
			       " was busy with another request (%" PRIu64
			       "), while this one waited its turn",
			       others->top);
	} else {
		strbuf__printf(out,
			       " was busy with %s others (most with request %" PRIu64
			       ", for %s), while this one waited its turn",
			       format_count(others->by_key.count).text, others->top,
			       format_duration(others->top_ns).text);
	}
}

void cause__describe(const struct cause *cause, const struct explanation *explanation,
		     struct strbuf *out)
{
	static const char *const plain[CAUSE_KINDS] = {
		[CAUSE_FAULTS] = " took page faults",
		[CAUSE_INTERRUPTED] = " had its CPU taken by interrupts and softirqs",
		[CAUSE_DEVICE] = " waited for the disk",
		[CAUSE_IO_QUEUE] = " waited for the kernel to issue its request to the disk",
		[CAUSE_TIMER] = " waited for a timer",
		[CAUSE_NETWORK] = " waited for the network",
		[CAUSE_OUTSIDE] = " waited",
		[CAUSE_UNFINISHED] = " was still waiting at the end of the capture",
		[CAUSE_STOPPED] = " was stopped by a signal, a debugger or a freezer",
		[CAUSE_UNKNOWN] = " did something that was not seen",
	};
	const struct names *names = explanation->path.replay->names;
	const struct cause_key *key = &cause->key;
	struct short_text spare;

	add_tasks(out, explanation, &cause->tasks, cause->total_ns);
	if (*key->endpoint) {
		describe_leg(cause, out);
		return;
	}
	if (key->restraint.kind) {
		describe_restraint(cause, explanation, out);
		return;
	}
	if (key->waits) {
		strbuf__puts(out, " waited");
		add_call(out, explanation, &key->operation);
		strbuf__puts(out, ", and what woke it was not seen");
		return;
	}
	if (key->kind == CAUSE_WORK)
		describe_work(cause, explanation, out);
	else if (key->kind == CAUSE_CPU_WAIT)
		describe_cpu_wait(cause, explanation, out);
	else if (key->kind == CAUSE_INTERRUPT)
		describe_interrupt(key, names, out);
	else
		strbuf__puts(out, plain[key->kind]);

	if ((key->kind == CAUSE_DEVICE || key->kind == CAUSE_IO_QUEUE) && key->device)
		strbuf__printf(out, " %s", number_label(names, NAME_DEVICE, key->device, &spare));
	if (key->kind != CAUSE_STOPPED)
		add_call(out, explanation, &key->operation);
	if (key->kind == CAUSE_STOPPED && cause->others.top) {
		strbuf__puts(out, ", until ");
		add_tasks(out, explanation, &cause->others, cause->total_ns);
		strbuf__puts(out, " let it go on");
	}
	if (key->kind == CAUSE_OUTSIDE && !cause->others.top) {
		strbuf__puts(out, " for a task that was not seen to let go");
	} else if (key->kind == CAUSE_OUTSIDE) {
		strbuf__puts(out, " for ");
		add_tasks(out, explanation, &cause->others, cause->total_ns);
		strbuf__puts(out, ", which is outside the capture");
	}
}

static const struct link_key *main_link(const struct explanation *explanation,
					const struct cause *cause)
{
	return cause->links.top_ns * 2 > cause->total_ns ?
		       &explanation->links.items[cause->links.top - 1] :
		       NULL;
}

void cause__describe_waiter(const struct cause *cause, const struct explanation *explanation,
			    struct strbuf *out)
{
	static const char *const grounds[INFERENCES] = {
		[INFERRED_FROM_SEND] = "a send on loopback",
		[INFERRED_FROM_RETRIES] = "timed waits that were tried again",
		[INFERRED_FROM_CHILD] = "sleeps between looks at a child",
		[INFERRED_FROM_FILE_LOCK] = "sleeps between attempts at a file's lock",
		[INFERRED_FROM_ORDER] = "the order of reads, writes and wakeups",
		[INFERRED_FROM_HANDOVER] = "a timed wait after which the two changed places",
	};
	const struct link_key *link = main_link(explanation, cause);
	const struct path_task *waiter = explanation__task(explanation, cause->waiters.top);
	const char *lock = link ? restraint__by(&link->lock, explanation->path.replay->names) :
				  NULL;

	if (link) {
		strbuf__puts(out, ", while ");
		if (!strcmp(link->name, cause->key.name))
			add_tasks(out, explanation, &cause->waiters, cause->total_ns);
		else
			strbuf__puts(out, cause->waiters.by_key.count == 1 ? own_name_of(waiter) :
									     name_of(waiter));
		strbuf__puts(out, " waited for it");
		if (lock && cause->key.kind != CAUSE_KERNEL_LOCK)
			strbuf__printf(out, " to release the kernel lock %s", lock);
		add_call(out, explanation, &link->operation);
	}
	if (cause__inference(cause))
		strbuf__printf(out, " (inferred from %s)", grounds[cause__inference(cause)]);
}

void explanation__mention_cpu_waits(const struct explanation *explanation, struct strbuf *out)
{
	const uint64_t ns = explanation->by_kind[CAUSE_CPU_WAIT];

	if (ns * 2 > explanation->total_ns &&
	    explanation->causes.items[0]->key.kind != CAUSE_CPU_WAIT)
		strbuf__printf(out, " But waits for a CPU, behind several tasks, add up to %s.",
			       format_share(ns, explanation->total_ns).text);
}
