/* Forgets whatever a lost event could have changed. */
#include "model/internal.h"

static void extend(struct loss_ends *ends, enum loss_class class, uint64_t end_ns)
{
	uint64_t *until_ns = class == LOSS_SCHED ? &ends->sched_ns : &ends->mode_ns;

	*until_ns = MAX(*until_ns, end_ns);
}

static void forget_hidden(struct model *model, struct task *task)
{
	const struct loss_ends *loss = task->sched == SCHED_ON_CPU ? &model->cpus[task->cpu].loss :
								     &model->loss;

	if (task__is_dead(task))
		return;
	/* The wakeup that takes back an early waking can come on any CPU. */
	if (model->now_ns < model->loss.sched_ns)
		sched__drop_waking(model, task);
	if (model->now_ns < loss->sched_ns) {
		spans__doubt_unproven(model, task);
		sched__forget(model, task);
	}
	if (loss__hides_modes(model, task))
		modes__forget(model, task);
	spans__cut(model, task);
}

static void lose_on_cpus(struct model *model, const struct event *event, uint64_t end_ns)
{
	const bool everywhere = event->cpu >= model->cpu_count;

	extend(&model->loss, event->loss.class, end_ns);
	for (unsigned int i = 0; i < model->cpu_count; i++) {
		if (!everywhere && i != event->cpu)
			continue;
		extend(&model->cpus[i].loss, event->loss.class, end_ns);
		if (event->loss.class == LOSS_MODE || !model->info->whole_machine)
			modes__forget_raised(&model->cpus[i]);
	}
	for (unsigned int i = 0; i < model->cpu_count; i++)
		forget_hidden(model, &model->cpus[i].idle);
	/* In order, so that observers cannot tell a restored table from one that grew. */
	tasks__visit(model, forget_hidden);
}

static const struct model_family *family_of(enum loss_class class)
{
	model__for_each_family(family) {
		if (family->lose && family->loss_class == class)
			return family;
	}
	return NULL;
}

struct task *loss__apply(struct model *model, const struct event *event)
{
	/* Even an event that was lost in an instant has its nanosecond. */
	const uint64_t end_ns = time_after(model->now_ns, MAX(event->loss.span_ns, 1));
	const struct model_family *family = family_of(event->loss.class);

	if (family && family->take_loss && family->take_loss(model, event))
		return NULL;
	if (end_ns > model->from_ns)
		model->loss_classes |= 1U << MIN(event->loss.class, LOSS_CLASSES);
	if (end_ns > model->from_ns &&
	    __builtin_add_overflow(model->lost, event->loss.count, &model->lost))
		model->lost = UINT64_MAX;
	if (event->loss.class == LOSS_SCHED || event->loss.class == LOSS_MODE)
		lose_on_cpus(model, event, end_ns);
	else if (event->loss.class == LOSS_LIFECYCLE || family)
		model->lost_until_ns[event->loss.class] =
			MAX(model->lost_until_ns[event->loss.class], end_ns);
	if (family)
		family->lose(model);
	/* A lost exec leaves the old program's mappings in place. */
	if (event->loss.class == LOSS_MAPPING || event->loss.class == LOSS_LIFECYCLE)
		process__forget_mappings(model, event->task);
	return NULL;
}

/* A recording has a state dump after each loss. An import has none, and may lack all exits. */
struct life_doubts model__life_doubts(const struct model *model, const struct task *task)
{
	const struct capture_info *info = model->info;
	const uint64_t lost_until_ns = info->imported ? model->loss.sched_ns : 0;
	const bool is_gone_since = task->sched == SCHED_UNKNOWN && task->seen_ns < lost_until_ns;

	return (struct life_doubts){
		.start = lost_until_ns && !task->start_ns && task->first_ns > info->start_ns,
		.end = capture_info__import_lacks(info, MISSING_EXITS) ||
		       (is_gone_since && !task->exit_ns),
	};
}
