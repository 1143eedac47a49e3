#include "export/tracks/track_set.h"

#include <errno.h>

#include "base/interner.h"
#include "query/labels.h"

enum group {
	GROUP_LOSS,
	GROUP_CPUS,
	GROUP_DISKS,
};

enum id_use {
	ID_PROCESS = 1, /* whose leader is yet to take it */
	ID_THREAD,
};

struct subtrack {
	uint32_t id;
	uint64_t end_ns;
};

struct subtracks {
	VEC(struct subtrack) all;
};

bool track_set__shows(const struct track_set *set, const struct task *task)
{
	return task->scope != SCOPE_NON_TARGET && replay__selects(set->replay, task->id);
}

static int claim_id(struct track_set *set, uint32_t wanted, enum id_use use, uint32_t *id)
{
	const bool is_free = wanted && wanted < SPARE_IDS && !hashmap__find(&set->ids, wanted);

	*id = is_free ? wanted : SPARE_IDS + set->spare_count++;
	return hashmap__set_number(&set->ids, *id, use);
}

static task_id_t process_serial(const struct task *task)
{
	return task->process ? task->process->id : task->id;
}

static int find_pid(struct track_set *set, const struct task *task, uint32_t *pid)
{
	int err;

	*pid = hashmap__find_number(&set->pids, process_serial(task));
	if (*pid)
		return 0;
	err = claim_id(set, task->pid, ID_PROCESS, pid);
	if (err)
		return err;
	return hashmap__set_number(&set->pids, process_serial(task), *pid);
}

static int identify(struct track_set *set, const struct task *task, struct track_thread *thread)
{
	const int err = find_pid(set, task, &thread->pid);

	if (err)
		return err;
	if (task->thread || hashmap__find_number(&set->ids, thread->pid) != ID_PROCESS)
		return claim_id(set, task->tid, ID_THREAD, &thread->tid);
	thread->tid = thread->pid;
	return hashmap__set_number(&set->ids, thread->tid, ID_THREAD);
}

/* A parent that has been released is known only if it led its process. */
static int find_ppid(struct track_set *set, const struct task *task, uint32_t *ppid)
{
	const struct task *first = model__task(set->replay->model, process_serial(task)) ?: task;
	const struct task *parent = model__task(set->replay->model, first->parent);

	*ppid = 0;
	if (!parent && first->parent != process_serial(task))
		*ppid = hashmap__find_number(&set->pids, first->parent);
	if (!parent || process_serial(parent) == process_serial(task))
		return 0;
	return find_pid(set, parent, ppid);
}

/* It keeps its first parent, since Perfetto takes another for a sign that the pid was reused. */
static int describe_process(struct track_set *set, const struct task *task,
			    const struct track_thread *thread)
{
	const uint32_t id = TRACK_ID(TRACK_PROCESS, thread->pid);
	const uint32_t known = hashmap__find_number(&set->described, id);
	uint32_t ppid = known - 1;
	int err = 0;

	if (!known) {
		err = find_ppid(set, task, &ppid);
		if (!err)
			err = hashmap__set_number(&set->described, id, ppid + 1);
	}
	if (!err)
		err = set->writer->track(set->ctx, (struct track){ id, id }, thread->comm);
	if (err || !set->writer->process)
		return err;
	return set->writer->process(set->ctx, thread->pid, ppid, task);
}

static int describe_thread(struct track_set *set, const struct task *task,
			   const struct track_thread *thread, enum track_kind kind)
{
	set->name.size = 0;
	strbuf__puts(&set->name, thread->comm);
	if (task->tid && task->tid != thread->tid)
		strbuf__printf(&set->name, " (tid %u)", task->tid);
	if (kind != TRACK_THREAD)
		strbuf__puts(&set->name, kind == TRACK_STATES ? " states" : " calls");
	if (set->name.err)
		return set->name.err;
	return set->writer->track(set->ctx, track_thread__track(thread, kind),
				  strbuf__text(&set->name));
}

static void take_name(struct track_thread *thread, const struct task *task)
{
	if (TASK_IS_IDLE(task->id))
		strcpy(thread->comm, IDLE_LABEL);
	else
		memcpy(thread->comm, task->comm, COMM_SIZE);
}

static int introduce(struct track_set *set, const struct task *task, struct thread_tracks *tracks)
{
	struct track_thread *thread = &tracks->thread;
	int err = identify(set, task, thread);

	if (!err && !hashmap__find(&set->described, TRACK_ID(TRACK_PROCESS, thread->pid)))
		err = describe_process(set, task, thread);
	tracks->described = 1U << TRACK_THREAD;
	if (err)
		return err;
	return describe_thread(set, task, thread, TRACK_THREAD);
}

int track_set__thread(struct track_set *set, const struct task *task, enum track_kind kind,
		      struct thread_tracks **result)
{
	struct thread_tracks *tracks = hashmap__obtain(&set->threads, task->id, sizeof(*tracks));
	int err;

	if (!tracks)
		return -ENOMEM;
	*result = tracks;
	take_name(&tracks->thread, task);
	tracks->thread.shown = track_set__shows(set, task);
	err = tracks->described ? 0 : introduce(set, task, tracks);
	if (err || tracks->described & 1U << kind)
		return err;
	tracks->described |= 1U << kind;
	return describe_thread(set, task, &tracks->thread, kind);
}

int track_set__retire(struct track_set *set, const struct task *task)
{
	struct thread_tracks *tracks = hashmap__remove(&set->threads, task->id);
	int err = 0;

	if (!tracks)
		return 0;
	take_name(&tracks->thread, task);
	if (!task->thread)
		err = describe_process(set, task, &tracks->thread);
	for (enum track_kind kind = TRACK_THREAD; !err && kind <= TRACK_CALLS; kind++) {
		if (tracks->described & 1U << kind)
			err = describe_thread(set, task, &tracks->thread, kind);
	}
	free(tracks);
	return err;
}

static int describe_once(struct track_set *set, struct track track, const char *name)
{
	int err;

	if (hashmap__find(&set->described, track.id))
		return 0;
	err = hashmap__set_number(&set->described, track.id, 1);
	if (err)
		return err;
	return set->writer->track(set->ctx, track, name);
}

static int describe_in_group(struct track_set *set, struct track track, const char *name)
{
	static const char *const names[] = {
		[GROUP_LOSS] = "Lost events",
		[GROUP_CPUS] = "CPUs",
		[GROUP_DISKS] = "Disks",
	};
	int err = describe_once(set, (struct track){ track.group, track.group },
				names[track_id__number(track.group)]);

	if (err)
		return err;
	return describe_once(set, track, name);
}

int track_set__cpu(struct track_set *set, unsigned int cpu, enum track_kind kind,
		   struct track *track)
{
	struct short_text name;

	*track = (struct track){ TRACK_ID(kind, cpu), TRACK_ID(TRACK_GROUP, GROUP_CPUS) };
	if (hashmap__find(&set->described, track->id))
		return 0;
	snprintf(name.text, sizeof(name.text), "CPU %u%s", cpu,
		 kind == TRACK_IRQS ? " interrupts" : "");
	return describe_in_group(set, *track, name.text);
}

static int place(struct track_set *set, uint64_t key, const char *name, struct track_slice *slice)
{
	struct subtracks *subtracks = hashmap__obtain(&set->subtracks, key, sizeof(*subtracks));
	int err;

	if (!subtracks)
		return -ENOMEM;
	vec__for_each(&subtracks->all, subtrack) {
		if (subtrack->end_ns <= slice->start_ns) {
			subtrack->end_ns = slice->end_ns;
			slice->track.id = subtrack->id;
			return 0;
		}
	}
	slice->track.id = TRACK_ID(TRACK_LANE, set->subtrack_count++);
	err = vec__push(&subtracks->all, (struct subtrack){ slice->track.id, slice->end_ns });
	if (err)
		return err;
	if (track_id__kind(slice->track.group) == TRACK_PROCESS)
		return describe_once(set, slice->track, name);
	return describe_in_group(set, slice->track, name);
}

int track_set__place_request(struct track_set *set, uint32_t device, struct track_slice *slice)
{
	struct short_text spare;

	slice->track.group = TRACK_ID(TRACK_GROUP, GROUP_DISKS);
	return place(set, (uint64_t)device + 1,
		     number_label(set->replay->names, NAME_DEVICE, device, &spare), slice);
}

int track_set__place_loss(struct track_set *set, struct track_slice *slice)
{
	slice->track.group = TRACK_ID(TRACK_GROUP, GROUP_LOSS);
	return place(set, 0, "lost", slice);
}

int track_set__place_in_process(struct track_set *set, uint32_t pid, struct track_slice *slice)
{
	/* The top bit sets it apart from the keys of disks. */
	const uint64_t key = (hash_bytes(slice->name, strlen(slice->name)) + pid) | UINT64_C(1)
											    << 63;

	slice->track.group = TRACK_ID(TRACK_PROCESS, pid);
	return place(set, key, slice->name, slice);
}

static void free_subtracks(void *value)
{
	struct subtracks *subtracks = value;

	vec__free(&subtracks->all);
	free(subtracks);
}

void track_set__clear(struct track_set *set)
{
	hashmap__clear(&set->threads, free);
	hashmap__clear(&set->pids, NULL);
	hashmap__clear(&set->ids, NULL);
	hashmap__clear(&set->described, NULL);
	hashmap__clear(&set->subtracks, free_subtracks);
	strbuf__free(&set->name);
}
