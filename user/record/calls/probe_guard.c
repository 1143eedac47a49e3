#include "record/calls/probe_guard.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "record/calls/debuggers.h"
#include "record/threads.h"

#define UNTRACED "so its probes are removed, and its calls are no longer traced"

struct guarded_file {
	int fd;
	const char *path;
	bool leased;
	bool probed;
};

struct probe_guard {
	struct probe_guard_opts opts;
	VEC(struct guarded_file) files;
	struct ring_buffer *stops;
	int end_fd, signal_fd;
	pthread_t thread;
	bool running;
	_Atomic uint64_t removal_ns;
};

static bool probes_all(const struct probe_guard *guard)
{
	return !guard->opts.processes->items[0];
}

static bool find_debugger(const struct probe_guard *guard, int fd, struct debugging *found)
{
	if (probes_all(guard))
		return debuggers__search(fd, found);
	vec__for_each(guard->opts.processes, pid) {
		if (debuggers__check(*pid, fd, found))
			return true;
	}
	return false;
}

static int guard_file(struct probe_guard *guard, const struct code_file *code)
{
	struct guarded_file file = { code->fd, binary__path(code->binary), .probed = true };
	struct debugging found;

	if (find_debugger(guard, file.fd, &found))
		return log_error(
			-EBUSY,
			"%s: process %d runs %s under a debugger (%d), whose breakpoints and weft's would kill it. Detach the debugger first",
			guard->opts.option, found.debuggee, file.path, found.debugger);
	if (vec__reserve(&guard->files, 1))
		return -ENOMEM;
	file.leased = !fcntl(file.fd, F_SETLEASE, F_RDLCK);
	if (!file.leased)
		log_warning(
			"cannot get a lease on %s: %m. If it is overwritten in place while it is probed, it computes wrong results",
			file.path);
	guard->files.items[guard->files.count++] = file;
	if (!binary__is_intact(code->binary))
		return log_error(-ESTALE, "%s: %s has just changed", guard->opts.option, file.path);
	return 0;
}

static void release(struct guarded_file *file)
{
	if (file->leased)
		fcntl(file->fd, F_SETLEASE, F_UNLCK);
	file->leased = file->probed = false;
}

static void remove_probes(struct probe_guard *guard, struct guarded_file *file)
{
	guard->removal_ns = clock_ns(CLOCK_MONOTONIC);
	uprobes__detach_file(guard->opts.uprobes, file->fd);
	release(file);
}

static bool has_breakpoints(const struct probe_guard *guard, pid_t pid)
{
	vec__for_each(guard->opts.processes, probed) {
		if (!*probed || *probed == pid)
			return true;
	}
	return false;
}

static int take_stop(void *ctx, void *data, size_t size UNUSED)
{
	const pid_t pid = (pid_t) * (const uint32_t *)data;
	struct probe_guard *guard = ctx;
	struct debugging found;

	vec__for_each(&guard->files, file) {
		if (!file->probed || !has_breakpoints(guard, pid) ||
		    !debuggers__check(pid, file->fd, &found))
			continue;
		remove_probes(guard, file);
		log_warning("a debugger (%d) has stopped process %d, which runs %s, " UNTRACED,
			    found.debugger, pid, file->path);
	}
	return 0;
}

/* A lease that is being broken reads as the one that it must become. */
static void check_leases(struct probe_guard *guard)
{
	vec__for_each(&guard->files, file) {
		if (!file->leased || fcntl(file->fd, F_GETLEASE) == F_RDLCK)
			continue;
		remove_probes(guard, file);
		log_warning("%s is being written to, " UNTRACED, file->path);
	}
}

static void *watch(void *arg)
{
	const struct f_owner_ex self = { F_OWNER_TID, gettid() };
	struct probe_guard *guard = arg;
	struct pollfd events[] = {
		{ guard->end_fd, POLLIN },
		{ guard->signal_fd, POLLIN },
		{ guard->opts.stops_fd, POLLIN },
	};
	struct signalfd_siginfo signal;
	sigset_t all;

	pthread_setname_np(pthread_self(), "weft-guard");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	vec__for_each(&guard->files, file)
		fcntl(file->fd, F_SETOWN_EX, &self);
	do {
		while (read(guard->signal_fd, &signal, sizeof(signal)) > 0)
			;
		check_leases(guard);
		ring_buffer__consume(guard->stops);
		poll(events, ARRAY_SIZE(events), -1);
	} while (!events[0].revents);
	return NULL;
}

int probe_guard__new(const struct probe_guard_opts *opts, struct probe_guard **guard)
{
	struct probe_guard *made = calloc(1, sizeof(*made));
	sigset_t lease_signal;
	int err = 0;

	if (!made)
		return -ENOMEM;
	sigemptyset(&lease_signal);
	sigaddset(&lease_signal, SIGIO);
	made->opts = *opts;
	made->end_fd = eventfd(0, EFD_CLOEXEC);
	made->signal_fd = signalfd(-1, &lease_signal, SFD_CLOEXEC | SFD_NONBLOCK);
	made->stops = ring_buffer__new(opts->stops_fd, take_stop, made, NULL);
	if (made->end_fd < 0 || made->signal_fd < 0 || !made->stops)
		err = log_error(-errno, "cannot watch the probed files: %m");
	vec__for_each(&opts->plan->files, file) {
		if (!err)
			err = guard_file(made, &file->code);
	}
	if (err) {
		probe_guard__delete(made);
		return err;
	}
	log_info(
		"%s sets breakpoints. A debugger that comes too fast for weft to remove them can kill its program",
		opts->option);
	*guard = made;
	return 0;
}

int probe_guard__start(struct probe_guard *guard)
{
	const int err = start_thread(&guard->thread, watch, guard);

	guard->running = !err;
	return err;
}

void probe_guard__delete(struct probe_guard *guard)
{
	if (!guard)
		return;
	if (guard->running) {
		eventfd_write(guard->end_fd, 1);
		pthread_join(guard->thread, NULL);
	}
	uprobes__detach(guard->opts.uprobes);
	vec__for_each(&guard->files, file)
		release(file);
	vec__free(&guard->files);
	ring_buffer__free(guard->stops);
	close(guard->end_fd);
	close(guard->signal_fd);
	free(guard);
}

uint64_t probe_guard__take_removal(struct probe_guard *guard)
{
	return atomic_exchange(&guard->removal_ns, 0);
}
