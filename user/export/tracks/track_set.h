/* The tracks of one trace. Each is given its id, and described to the writer, on first use. */
#ifndef WEFT_EXPORT_TRACKS_TRACK_SET_H
#define WEFT_EXPORT_TRACKS_TRACK_SET_H

#include "export/tracks/tracks.h"

/* The stack that was taken as a thread entered a syscall or a fault. */
struct entry_stack {
	uint64_t time_ns;
	uint32_t path;
};

struct thread_tracks {
	struct track_thread thread;
	unsigned int described; /* a bit for each kind of track */
	struct entry_stack syscall, fault;
};

/* All zeros but for the first three is an empty one. */
struct track_set {
	const struct replay *replay;
	const struct track_writer *writer;
	void *ctx;

	struct hashmap threads;	  /* that are alive, by serial; owns them */
	struct hashmap pids;	  /* by the serial of a process */
	struct hashmap ids;	  /* that have been given out, and to what */
	struct hashmap described; /* tracks of no thread, by id; a process has 1 + its ppid */
	struct hashmap subtracks; /* of each disk, of loss and of requests; owns them */
	uint32_t spare_count;
	uint32_t subtrack_count;
	struct strbuf name;
};

bool track_set__shows(const struct track_set *set, const struct task *task);

/* The result is valid until the task is retired, and has the name that the task has now. */
int track_set__thread(struct track_set *set, const struct task *task, enum track_kind kind,
		      struct thread_tracks **result);
/* Gives the task's tracks its last name. */
int track_set__retire(struct track_set *set, const struct task *task);

int track_set__cpu(struct track_set *set, unsigned int cpu, enum track_kind kind,
		   struct track *track);

/* Each puts the slice on a subtrack that has room for it. */
int track_set__place_request(struct track_set *set, uint32_t device, struct track_slice *slice);
int track_set__place_loss(struct track_set *set, struct track_slice *slice);
/* These have the name of the slice. The process has been described. */
int track_set__place_in_process(struct track_set *set, uint32_t pid, struct track_slice *slice);

void track_set__clear(struct track_set *set);

#endif
