#include "model/families/net.h"

#include <errno.h>

#include "base/address.h"
#include "model/internal.h"
#include "model/persistence/codec.h"
#include "model/persistence/restate.h"

#define SWEEP_SLACK 256

const struct socket *model__socket(const struct model *model, uint32_t number)
{
	return hashmap__find(&model->net->sockets, number);
}

/* No event tells of those that an exit closes. Another process that has one describes it again. */
static void sweep_orphans(struct model *model)
{
	struct net_state *net = model->net;
	struct hashmap living = { 0 };
	VEC(uint64_t) orphans = { 0 };

	hashmap__for_each(&model->tasks, entry)
		model__check(model, hashmap__set(&living, task__process(entry->value), model));
	hashmap__for_each(&net->sockets, entry) {
		if (!hashmap__find(&living, ((const struct socket *)entry->value)->user))
			model__check(model, vec__push(&orphans, entry->key));
	}
	vec__for_each(&orphans, number)
		free(hashmap__remove(&net->sockets, *number));
	net->swept = net->sockets.count + model->tasks.count;
	vec__free(&orphans);
	hashmap__clear(&living, NULL);
}

static struct task *apply_socket(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	struct socket *socket;

	if (!task || event->socket.role > SOCKET_CLIENT)
		return task;
	if (model->net->sockets.count >= 2 * model->net->swept + SWEEP_SLACK)
		sweep_orphans(model);
	socket = hashmap__obtain(&model->net->sockets, event->socket.socket, sizeof(*socket));
	if (!socket) {
		model__check(model, -ENOMEM);
		return task;
	}
	*socket = (struct socket){ event->socket, task__process(task) };
	address__shorten(event__string(event, 0) ?: "", socket->local, ADDRESS_SIZE);
	address__shorten(event__string(event, 1) ?: "", socket->peer, ADDRESS_SIZE);
	return task;
}

static struct task *apply_close(struct model *model, const struct event *event)
{
	free(hashmap__remove(&model->net->sockets, event->close.socket));
	return tasks__find(model, event->task);
}

static void clear(struct model *model)
{
	hashmap__clear(&model->net->sockets, free);
}

VISITS(struct socket, 148);
static void visit_socket(void *codec, uint64_t number, void *value)
{
	struct socket *socket = value;

	codec__assign((struct codec *)codec, socket->facts.socket, number);
	codec__number(codec, socket->facts.peer);
	codec__number(codec, socket->facts.network);
	codec__number(codec, socket->facts.kind);
	codec__below(codec, socket->facts.role, SOCKET_CLIENT + 1);
	codec__number(codec, socket->user);
	codec__string(codec, socket->local, ADDRESS_SIZE);
	codec__string(codec, socket->peer, ADDRESS_SIZE);
}

static void visit(struct codec *codec, struct model *model)
{
	codec__map(codec, &model->net->sockets, sizeof(struct socket), visit_socket, codec);
	codec__number(codec, model->net->swept);
}

static int restate_socket(const struct restater *restater, const struct socket *socket,
			  const struct task *user)
{
	char text[2 * ADDRESS_SIZE];
	const char *end = stpcpy(stpcpy(text, socket->local) + 1, socket->peer) + 1;

	return restater__emit(restater, user->id,
			      (struct event){ .type = EV_SOCKET,
					      .text = text,
					      .text_size = (uint32_t)(end - text),
					      .socket = socket->facts });
}

static int restate(const struct restater *restater, const struct model *model)
{
	const struct hashmap *sockets = &model->net->sockets;
	uint64_t *numbers = hashmap__sorted_keys(sockets);
	struct hashmap users = { 0 };
	int err = numbers ? 0 : -ENOMEM;

	hashmap__for_each(&model->tasks, entry) {
		const struct task *task = entry->value;

		if (!err && !task__is_dead(task))
			err = hashmap__set(&users, task__process(task), entry->value);
	}
	for (size_t i = 0; !err && i < sockets->count; i++) {
		const struct socket *socket = hashmap__find(sockets, numbers[i]);
		const struct task *user = hashmap__find(&users, socket->user);

		if (user)
			err = restate_socket(restater, socket, user);
	}
	hashmap__clear(&users, NULL);
	free(numbers);
	return err;
}

const struct model_family net_model = {
	.handlers = { [EV_SOCKET] = apply_socket, [EV_CLOSE] = apply_close },
	.state_size = sizeof(struct net_state),
	.clear = clear,
	.first_checkpoint = 6,
	.visit = visit,
	.restate = restate,
};
