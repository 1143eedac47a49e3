#include "record/load/spares.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"
#include "base/vec.h"
#include "control.h"

struct copies {
	const struct bpf_program *program;
	unsigned int slot;
	int fds[COPIES]; /* the program's own, which is libbpf's to close, and then its spares' */
};

struct spares {
	VEC(struct copies) all;
	VEC(int) links;
};

/* The attributes of BPF_RAW_TRACEPOINT_OPEN since Linux 6.10, which brought the cookie. */
struct open_attr {
	uint64_t name;
	uint32_t program, unused;
	uint64_t cookie;
};

static struct bpf_map *find_map(const struct bpf_object *object, const struct bpf_program *program,
				const char *suffix)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%s", bpf_program__name(program), suffix);
	return bpf_object__find_map_by_name(object, name);
}

static bool is_fentry(const struct bpf_program *program)
{
	return bpf_program__expected_attach_type(program) == BPF_TRACE_FENTRY;
}

void spares__select(const struct bpf_object *object, const struct features *features)
{
	const bool realtime = features__layout(features)->realtime;
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		struct bpf_map *anywhere = find_map(object, program, "_spares");
		struct bpf_map *on_realtime = find_map(object, program, "_rt_spares");
		const bool is_preempted = bpf_program__autoload(program) &&
					  (features__has_spares(features) ||
					   (is_fentry(program) && realtime));

		if (anywhere)
			bpf_map__set_autocreate(anywhere, is_preempted);
		if (on_realtime)
			bpf_map__set_autocreate(on_realtime, is_preempted && realtime);
	}
}

/* Loads a program for that hook which jumps to the only entry of the map. */
static int load_spare(const struct bpf_program *program, uint32_t hook, int map)
{
	const struct bpf_insn jump[] = {
		{ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, .imm = map },
		{ 0 }, /* the upper half of that immediate */
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .attach_btf_id = hook,
		    .expected_attach_type = bpf_program__expected_attach_type(program));

	return bpf_prog_load(BPF_PROG_TYPE_TRACING, "weft_spare", "Dual MIT/GPL", jump,
			     ARRAY_SIZE(jump), &opts);
}

static void close_spares(const struct copies *copies)
{
	for (unsigned int copy = 1; copy < COPIES && copies->fds[copy] >= 0; copy++)
		close(copies->fds[copy]);
}

static int add_spares(struct spares *spares, const struct bpf_program *program, int map)
{
	struct copies copies = { program, .fds = { bpf_program__fd(program) } };
	struct bpf_prog_info info = { 0 };
	int err = bpf_obj_get_info_by_fd(copies.fds[0], &info, &(uint32_t){ sizeof(info) });

	if (!err)
		err = bpf_map_update_elem(map, &(uint32_t){ 0 }, &copies.fds[0], BPF_ANY);
	for (unsigned int copy = 1; copy < COPIES; copy++) {
		copies.fds[copy] = err ?: load_spare(program, info.attach_btf_id, map);
		err = MIN(copies.fds[copy], 0);
	}
	if (!err)
		err = vec__push(&spares->all, copies);
	if (err)
		close_spares(&copies);
	return err;
}

int spares__new(const struct bpf_object *object, struct spares **spares)
{
	struct spares *made = calloc(1, sizeof(*made));
	struct bpf_program *program;
	int err = 0;

	if (!made)
		return -ENOMEM;
	bpf_object__for_each_program(program, object) {
		const struct bpf_map *map = find_map(object, program, "_spares") ?:
						    find_map(object, program, "_rt_spares");

		if (!err && map && bpf_map__autocreate(map))
			err = add_spares(made, program, bpf_map__fd(map));
	}
	if (err) {
		spares__delete(made);
		return log_error(err, "cannot load the spares of the BPF programs: %m");
	}
	*spares = made;
	return 0;
}

void spares__delete(struct spares *spares)
{
	if (!spares)
		return;
	spares__detach(spares);
	vec__for_each(&spares->all, copies)
		close_spares(copies);
	vec__free(&spares->all);
	free(spares);
}

static struct copies *find_copies(const struct spares *spares, const struct bpf_program *program)
{
	vec__for_each(&spares->all, copies) {
		if (copies->program == program)
			return copies;
	}
	return NULL;
}

int spares__copy(const struct spares *spares, const struct bpf_program *program, unsigned int copy)
{
	const struct copies *copies = find_copies(spares, program);

	if (!copy)
		return bpf_program__fd(program);
	return copies && copy < COPIES ? copies->fds[copy] : -1;
}

bool spares__claim(const struct spares *spares, const struct bpf_program *program)
{
	return find_copies(spares, program) && !is_fentry(program);
}

void spares__set_slot(struct spares *spares, const struct bpf_program *program, unsigned int slot)
{
	find_copies(spares, program)->slot = slot;
}

static int attach_copy(struct spares *spares, const struct copies *copies, unsigned int copy)
{
	/* The copies of an fentry program need no cookie, and older kernels take none. */
	const struct open_attr attr = {
		.program = (uint32_t)copies->fds[copy],
		.cookie = is_fentry(copies->program) ? 0 : copies->slot * COPIES + copy,
	};
	const int link = (int)syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attr, sizeof(attr));

	if (link < 0)
		return log_error(-errno, "cannot attach the BPF program %s: %m",
				 bpf_program__name(copies->program));
	if (!vec__push(&spares->links, link))
		return 0;
	close(link);
	return -ENOMEM;
}

/* Copies run in the order in which they were attached. */
int spares__attach(struct spares *spares, const struct bpf_program *program)
{
	const struct copies *copies = find_copies(spares, program);
	int err = 0;

	for (unsigned int copy = is_fentry(program); copies && !err && copy < COPIES; copy++)
		err = attach_copy(spares, copies, copy);
	return err;
}

/* Last first: a tracepoint whose first program goes before the others waits for a grace period. */
void spares__detach(struct spares *spares)
{
	while (spares->links.count)
		close(spares->links.items[--spares->links.count]);
	vec__free(&spares->links);
}
