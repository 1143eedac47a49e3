#include "helpers/view/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/util.h"

#define READ_SIZE     (256 * KIB)
#define STATUS_FAILED 100

/* A job is watched through its pipe and its client. */
#define JOB_FDS 2

static const struct {
	size_t most;
	int niceness;
} classes[JOB_CLASSES] = {
	[JOB_QUICK] = { 4, 0 },
	[JOB_INDEX] = { 2, 5 },
	[JOB_SLOW] = { 2, 10 },
};

int jobs__add(struct jobs *jobs, struct job *job)
{
	job->pid = 0;
	job->pipe_fd = -1;
	job->out = (struct strbuf){ 0 };
	return vec__push(&jobs->queue, job);
}

/* A copy of a socket would keep its connection open after the server has closed it. */
__attribute__((noreturn)) static void run_in_child(const struct jobs *jobs, struct job *job,
						   int pipe_fd)
{
	struct strbuf out = { 0 };
	int status;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || dup2(pipe_fd, STDOUT_FILENO) < 0)
		_exit(STATUS_FAILED);
	closefrom(jobs->last_kept_fd + 1);
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + classes[job->class].niceness);
	status = job->run(job->ctx, &out);
	_exit(out.err || write_whole(STDOUT_FILENO, out.data, out.size) ? STATUS_FAILED : status);
}

static int start(const struct jobs *jobs, struct job *job)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return log_error(-errno, "cannot make a pipe: %m");
	job->pipe_fd = ends[0];
	job->pid = fork();
	if (!job->pid)
		run_in_child(jobs, job, ends[1]);
	err = job->pid < 0 ? log_error(-errno, "cannot start a process: %m") : 0;
	close(ends[1]);
	return err;
}

/* A status of 0 stands for that of the process, which has closed its pipe. */
static void finish(struct jobs *jobs, size_t place, int status)
{
	struct job *job = jobs->queue.items[place];
	struct strbuf out = job->out;
	int how = 0;

	memmove((void *)(jobs->queue.items + place), (void *)(jobs->queue.items + place + 1),
		(--jobs->queue.count - place) * sizeof(struct job *));
	if (job->pid > 0 && status)
		kill(job->pid, SIGKILL);
	if (job->pid > 0)
		waitpid(job->pid, &how, 0);
	if (job->pipe_fd >= 0)
		close(job->pipe_fd);
	if (!status)
		status = WIFEXITED(how) && WEXITSTATUS(how) < STATUS_FAILED ? WEXITSTATUS(how) :
									      JOB_CRASHED;
	job->done(job->ctx, status, &out);
	strbuf__free(&out);
}

/* Returns whether any has failed to start, and so is done. */
static bool start_due(struct jobs *jobs)
{
	size_t running[JOB_CLASSES] = { 0 };

	/* Within a class, those that run come first. */
	for (size_t i = 0; i < jobs->queue.count; i++) {
		struct job *job = jobs->queue.items[i];

		if (++running[job->class] <= classes[job->class].most && !job->pid &&
		    start(jobs, job)) {
			finish(jobs, i, JOB_CRASHED);
			return true;
		}
	}
	return false;
}

static void attend(struct jobs *jobs, size_t place, const struct pollfd fds[static JOB_FDS])
{
	struct job *job = jobs->queue.items[place];
	ssize_t size;

	if (fds[1].revents) {
		finish(jobs, place, JOB_CANCELLED);
		return;
	}
	if (!fds[0].revents)
		return;
	size = strbuf__reserve(&job->out, READ_SIZE) ?
		       read(job->pipe_fd, job->out.data + job->out.size, READ_SIZE) :
		       -1;
	if (size > 0)
		job->out.size += (size_t)size;
	else
		finish(jobs, place, size ? JOB_CRASHED : 0);
}

int jobs__poll(struct jobs *jobs, struct pollfd *others, size_t count, int timeout_ms)
{
	const bool has_news = start_due(jobs);
	const size_t watched = jobs->queue.count;
	struct pollfd *fds = calloc(JOB_FDS * watched + count, sizeof(*fds));
	int err = 0;

	if (!fds)
		return -ENOMEM;
	for (size_t i = 0; i < watched; i++) {
		fds[JOB_FDS * i] = (struct pollfd){ jobs->queue.items[i]->pipe_fd, POLLIN };
		fds[JOB_FDS * i + 1] = (struct pollfd){ jobs->queue.items[i]->client_fd,
							POLLRDHUP };
	}
	memcpy(fds + JOB_FDS * watched, others, count * sizeof(*fds));
	if (poll(fds, JOB_FDS * watched + count, has_news ? 0 : timeout_ms) < 0 && errno != EINTR)
		err = log_error(-errno, "cannot wait for a browser: %m");
	memcpy(others, fds + JOB_FDS * watched, count * sizeof(*fds));

	/* From the end, since one that is done leaves the queue. */
	for (size_t i = watched; !err && i--;)
		attend(jobs, i, &fds[JOB_FDS * i]);
	free(fds);
	return err;
}

void jobs__cancel_all(struct jobs *jobs)
{
	while (jobs->queue.count)
		finish(jobs, jobs->queue.count - 1, JOB_CANCELLED);
	vec__free(&jobs->queue);
}
