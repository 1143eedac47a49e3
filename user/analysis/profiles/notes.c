#include "analysis/profiles/notes.h"

#include "base/units.h"

static const char *const note_names[NOTES] = {
	[NOTE_NO_STACK] = "[no stack]",
	[NOTE_UNSEALED] = "[unsealed]",
	[NOTE_NO_SAMPLES] = "[on CPU, no samples]",
	[NOTE_RUNNABLE] = "[waiting for CPU]",
	[NOTE_UNKNOWN] = "[unknown state]",
	[NOTE_NOT_WOKEN] = "[no wakeup seen]",
};

int notes__add(struct stack_table *table, uint32_t frames[static NOTES])
{
	int err = 0;

	for (enum note note = 0; !err && note < NOTES; note++) {
		const struct frame frame = { note_names[note], .flags = FRAME_NOTE };

		err = stack_table__add_frame(table, &frame, &frames[note]);
	}
	return err;
}

const char *note_of_gap(enum stack_end ended)
{
	static const char *const gaps[STACK_ENDS] = {
		[END_TRUNCATED] = "[truncated]", [END_NO_CFI] = "[no-cfi]",
		[END_NO_FILE] = "[no-file]",	 [END_BAD_FRAME] = "[bad-frame]",
		[END_TRACED] = "[traced]",	 [END_BAD_RUNTIME] = "[bad-runtime]",
	};

	return gaps[ended];
}

void warn_of_missing_stacks(const struct replay *replay, enum profile_kind kind, bool has_stacks)
{
	const struct capture_info *info = replay->info;

	if (capture_info__unsampled(info) && (kind == PROFILE_ON_CPU || kind == PROFILE_WALL))
		log_warning("the samples leave out %s. Each stands for %s%s",
			    capture_info__unsampled(info), format_duration(info->sample_ns).text,
			    capture_info__import_lacks(info, MISSING_SAMPLING) ?
				    "" :
				    "; of cycles, that may include some of the time left out");
	else if (info->timed_by_samples && kind == PROFILE_ON_CPU)
		log_info("these times are estimates: each sample stands for %s",
			 format_duration(info->sample_ns).text);
	else if (info->imported && !has_stacks &&
		 (!info->stacks || kind == PROFILE_ON_CPU || kind >= PROFILE_SYSCALLS))
		log_warning("this capture was imported, and has no such stacks");
	else if (kind >= PROFILE_SYSCALLS && !has_stacks)
		log_warning("this range has no such stacks; record with --stack-on %s%s",
			    kind == PROFILE_SYSCALLS ? "syscall:NAME" : "fault",
			    capture_info__is_light(info) ? ", and without --light" : "");
	else if (!info->stacks && info->probe_ns && replay->totals->sealed)
		log_warning(
			"only waits have stacks, of traced functions alone; record with -g for all");
	else if (!info->stacks && !has_stacks)
		log_warning("this capture has no stacks; record with -g");
	else if (!replay->totals->sealed)
		log_warning("the stacks have no frames until the capture is sealed: weft seal %s",
			    replay->capture->path);
	else if (kind == PROFILE_ON_CPU && !info->sample_ns)
		log_warning(
			"this capture has no samples; record with -g and a rate, such as -F 99");
}
