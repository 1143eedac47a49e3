#include "record/load/iterators.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "control.h"
#include "weft.skel.h"

#define ALL_TASKS	((union bpf_iter_link_info){ .task = { 0 } })
#define ONE_THREAD(id)	((union bpf_iter_link_info){ .task.tid = (id) })
#define ONE_PROCESS(id) ((union bpf_iter_link_info){ .task.pid = (id) })

/* Appends what the program writes. */
static int iterate(const struct bpf_program *program, union bpf_iter_link_info tasks,
		   struct strbuf *out)
{
	LIBBPF_OPTS(bpf_iter_attach_opts, opts, .link_info = &tasks,
		    .link_info_len = sizeof(tasks));
	struct bpf_link *link;
	char bytes[4096];
	ssize_t size;
	int fd, err;

	if (!bpf_program__autoload(program))
		return 0;
	link = bpf_program__attach_iter(program, &opts);
	fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno;
	err = MIN(fd, 0);
	while (!err && (size = read(fd, bytes, sizeof(bytes)))) {
		/* An iterator gives up with EAGAIN after a million silent steps, and can go on. */
		if (size > 0)
			strbuf__add(out, bytes, (size_t)size);
		else if (errno != EAGAIN)
			err = -errno;
	}
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	if (err)
		return err;
	return out->err;
}

/* Returns 1 if one of the tasks still had the thread's address space, 0 if not, or an error. */
static int dump_through(const struct weft_bpf *bpf, const struct dump_thread *thread,
			union bpf_iter_link_info tasks)
{
	struct strbuf answer = { 0 };
	bool answered;
	int err;

	bpf->bss->control.dumped = *thread;
	err = iterate(bpf->progs.snapshot_mapping, tasks, &answer);
	answered = answer.size;
	strbuf__free(&answer);
	if (err)
		return err;
	return answered;
}

/*
 * Left to itself, the iterator would go through every process on the machine, and through one whose
 * leader has exited once for each thread. So it is pointed at the leader, or else at the first
 * thread that is still there. Some kernels before 6.12 find no thread but the leader by its id.
 */
static int dump_process(const struct weft_bpf *bpf, const struct dump_thread *threads, size_t count)
{
	int ret = dump_through(bpf, threads, ONE_THREAD(threads->pid));

	for (size_t i = 0; !ret && i < count; i++)
		ret = dump_through(bpf, &threads[i], ONE_THREAD(threads[i].tid));
	if (!ret)
		ret = dump_through(bpf, threads, ONE_PROCESS(threads->pid));
	return MIN(ret, 0);
}

/* By process. Only a thread that was there at the start can tell of the mappings as of then. */
static int compare_threads(const void *left, const void *right)
{
	const struct dump_thread *a = left, *b = right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->fresh != b->fresh)
		return a->fresh ? 1 : -1;
	return (b->tid == b->pid) - (a->tid == a->pid);
}

static int dump_mappings(const struct weft_bpf *bpf, struct dump_thread *threads, size_t count)
{
	size_t first = 0;
	int err = 0;

	if (count)
		qsort(threads, count, sizeof(*threads), compare_threads);
	for (size_t next = 1; !err && next <= count; next++) {
		if (next < count && threads[next].pid == threads[first].pid)
			continue;
		err = dump_process(bpf, &threads[first], next - first);
		first = next;
	}
	return err;
}

int iterators__run(const struct weft_bpf *bpf)
{
	struct strbuf out = { 0 };
	int err = iterate(bpf->progs.snapshot_task, ALL_TASKS, &out);

	if (!err)
		err = dump_mappings(bpf, (struct dump_thread *)out.data,
				    out.size / sizeof(struct dump_thread));
	if (!err)
		err = iterate(bpf->progs.snapshot_stack, ALL_TASKS, &out);
	if (!err)
		err = iterate(bpf->progs.snapshot_command, ALL_TASKS, &out);
	strbuf__free(&out);
	return err;
}

int iterators__retake_managed(const struct weft_bpf *bpf)
{
	struct strbuf out = { 0 };
	int err;

	bpf->bss->control.only_managed = true;
	err = iterate(bpf->progs.snapshot_stack, ALL_TASKS, &out);
	bpf->bss->control.only_managed = false;
	strbuf__free(&out);
	return err;
}

int iterators__take_stack(const struct weft_bpf *bpf, uint32_t tid)
{
	struct strbuf out = { 0 };
	const int err = iterate(bpf->progs.snapshot_stack, ONE_THREAD(tid), &out);

	strbuf__free(&out);
	return err;
}
