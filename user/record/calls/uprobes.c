#include "record/calls/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

#define CLOSERS_MAX 64
/* Without uprobe_multi, so many take seconds to remove. */
#define SLOW_LINKS 50

/* libbpf 1.1 and the headers of Linux 6.1 know nothing of uprobe_multi. */
#define ATTACH_UPROBE_MULTI ((enum bpf_attach_type)48)
#define MULTI_ON_RETURN	    (1U << 0)

struct multi_link_attr {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, ref_counter_offsets, cookies;
	uint32_t count, flags, pid, padding;
};

static int create_multi_link(struct multi_link_attr attr)
{
	int fd;

	attr.attach_type = ATTACH_UPROBE_MULTI;
	fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
	return fd < 0 ? -errno : fd;
}

/* The error that the kernel gives for probing a directory shows how far it got. */
static int try_multi_link(pid_t pid)
{
	static const struct bpf_insn nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = ATTACH_UPROBE_MULTI);
	const int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing,
					  ARRAY_SIZE(nothing), &opts);
	const uint64_t offset = 0;
	int err;

	if (program < 0)
		return program;
	err = create_multi_link((struct multi_link_attr){
		.program_fd = (uint32_t)program,
		.path = (uintptr_t) "/",
		.offsets = (uintptr_t)&offset,
		.count = 1,
		.pid = (uint32_t)pid,
	});
	close(program);
	return err;
}

bool uprobes__available(void)
{
	return !access("/sys/bus/event_source/devices/uprobe/type", R_OK);
}

bool uprobes__multi_available(void)
{
	return try_multi_link(0) == -EBADF;
}

/* The fix for threads also had a negative pid refused, before the path is looked at. */
bool uprobes__multi_filters_processes(void)
{
	return try_multi_link(-1) == -EINVAL;
}

int uprobe_places__add(struct uprobe_places *places, uint64_t offset, uint64_t cookie)
{
	int err;

	err = vec__push(&places->offsets, offset);
	if (err)
		return err;
	return vec__push(&places->cookies, cookie);
}

void uprobe_places__clear(struct uprobe_places *places)
{
	vec__free(&places->offsets);
	vec__free(&places->cookies);
	vec__free(&places->semaphores);
}

void uprobes__prepare(const struct uprobes *uprobes, struct bpf_program *program)
{
	bpf_program__set_autoload(program, true);
	if (uprobes->multi)
		bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
}

static int attach_multi(struct uprobes *uprobes, const struct uprobe_request *request,
			const char *path)
{
	const struct uprobe_places *places = request->places;
	const int fd = create_multi_link((struct multi_link_attr){
		.program_fd = (uint32_t)bpf_program__fd(request->program),
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)places->offsets.items,
		.ref_counter_offsets = (uintptr_t)places->semaphores.items,
		.cookies = (uintptr_t)places->cookies.items,
		.count = (uint32_t)places->offsets.count,
		.flags = request->on_return ? MULTI_ON_RETURN : 0,
		.pid = (uint32_t)request->pid,
	});

	return fd < 0 ? fd :
			vec__push(&uprobes->links, (struct uprobe_link){ NULL, fd, request->fd });
}

static int attach_singly(struct uprobes *uprobes, const struct uprobe_request *request,
			 const char *path)
{
	const struct uprobe_places *places = request->places;
	int err = 0;

	for (size_t i = 0; !err && i < places->offsets.count; i++) {
		LIBBPF_OPTS(bpf_uprobe_opts, opts, .bpf_cookie = places->cookies.items[i],
			    .ref_ctr_offset =
				    places->semaphores.count ? places->semaphores.items[i] : 0,
			    .retprobe = request->on_return);
		struct bpf_link *link =
			bpf_program__attach_uprobe_opts(request->program, request->pid ?: -1, path,
							places->offsets.items[i], &opts);

		err = link ? vec__push(&uprobes->links,
				       (struct uprobe_link){ link, -1, request->fd }) :
			     -errno;
	}
	return err;
}

int uprobes__attach(struct uprobes *uprobes, const struct uprobe_request *request)
{
	const size_t count = request->places->offsets.count;
	char path[32];

	if (!count)
		return 0;
	if (vec__reserve(&uprobes->links, uprobes->multi ? 1 : count))
		return -ENOMEM;
	/* The very file that was decoded, whatever has become of its path. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", request->fd);
	return uprobes->multi ? attach_multi(uprobes, request, path) :
				attach_singly(uprobes, request, path);
}

struct closing {
	const struct uprobes *uprobes;
	atomic_size_t next;
};

static void *close_links(void *arg)
{
	struct closing *closing = arg;

	for (size_t i; (i = closing->next++) < closing->uprobes->links.count;) {
		const struct uprobe_link *link = &closing->uprobes->links.items[i];

		if (link->single)
			bpf_link__destroy(link->single);
		else
			close(link->multi_fd);
	}
	return NULL;
}

/* Closing a link waits for grace periods, which those that wait together can share. */
static void close_from(struct uprobes *uprobes, size_t first)
{
	struct closing closing = { uprobes, first };
	pthread_t closers[CLOSERS_MAX];
	size_t started = 0;

	while (started + 1 < MIN(uprobes->links.count - first, CLOSERS_MAX) &&
	       !pthread_create(&closers[started], NULL, close_links, &closing))
		started++;
	close_links(&closing);
	while (started)
		pthread_join(closers[--started], NULL);
	uprobes->links.count = first;
}

void uprobes__detach(struct uprobes *uprobes)
{
	if (!uprobes->multi && uprobes->links.count >= SLOW_LINKS)
		log_info("removing %s, which this kernel is slow at",
			 format_counted(uprobes->links.count, "probe").text);
	close_from(uprobes, 0);
	vec__free(&uprobes->links);
}

void uprobes__detach_file(struct uprobes *uprobes, int fd)
{
	size_t kept = 0;

	vec__for_each(&uprobes->links, link) {
		const struct uprobe_link other = *link;

		if (other.file_fd == fd)
			continue;
		*link = uprobes->links.items[kept];
		uprobes->links.items[kept++] = other;
	}
	close_from(uprobes, kept);
}
