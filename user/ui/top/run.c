#include "ui/top/run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "record/drain/drain.h"
#include "record/run.h"
#include "ui/top/screen.h"

#define STANDARD_STREAMS 3

struct top {
	const struct top_opts *opts;
	struct command command;
	int signals;
	struct features *features;
	struct binaries *binaries;
	struct session *session;

	struct activity *activity;
	struct interval interval; /* the last whole one */
	struct activity_view view;
	uint64_t read_ns; /* the activity has had the events before this */
	uint64_t cut_ns;  /* where the open interval ends */
	uint64_t intervals;
	unsigned int saved;
	bool finished; /* the target has ended, and with it the session */
	bool quit;

	struct sink *sink; /* for a batch, and the other two otherwise */
	struct terminal *terminal;
	struct top_screen *screen;
};

/* The command gets neither the screen and its keys, nor the output that a script reads. */
static int fork_command(struct top *top)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	int streams[STANDARD_STREAMS];
	int err;

	if (null < 0)
		return log_error(-errno, "cannot open /dev/null: %m");
	for (int fd = 0; fd < STANDARD_STREAMS; fd++)
		streams[fd] = fd == STDOUT_FILENO ? STDERR_FILENO : fd;
	for (int fd = 0; !top->opts->batch && fd < STANDARD_STREAMS; fd++)
		streams[fd] = isatty(streams[fd]) ? null : streams[fd];
	err = command__fork_with(&top->command, top->opts->record.command, streams);
	close(null);
	return err;
}

static int print_threads(const struct top *top)
{
	thread_choice_t choice = { 0 };
	int err = activity_view__choose(&top->view, &choice);

	vec__for_each(&choice, thread) {
		if (!err)
			err = activity_view__thread_row(&top->view, *thread, top->sink);
	}
	vec__free(&choice);
	return err;
}

static int print_rows(const struct top *top, const struct table *table)
{
	int err = 0;

	if (table == &activity_threads)
		return print_threads(top);
	for (size_t cpu = 0; !err && cpu < top->interval.cpus.count; cpu++)
		err = activity_view__cpu_row(&top->view, cpu, top->sink);
	return err;
}

static int print_table(const struct top *top, const struct table *table)
{
	if (top->opts->table && top->opts->table != table)
		return 0;
	int err = sink__begin(top->sink, table);

	if (!err)
		err = print_rows(top, table);
	if (err)
		return err;
	return sink__end(top->sink);
}

/* Programs get one table for the whole run, and people the titles again in each interval. */
static int print_interval(const struct top *top)
{
	struct strbuf heading = { 0 };
	int err;

	if (top->opts->format != PRINT_TEXT) {
		err = top->intervals ? 0 : sink__begin(top->sink, top->opts->table);
		if (!err)
			err = print_rows(top, top->opts->table);
		if (err)
			return err;
		return printer__flush(top->sink);
	}
	strbuf__puts(&heading, top->intervals ? "\n" : "");
	activity_view__sum_up(&top->view, &heading);
	strbuf__putc(&heading, '\n');
	err = print_text(stdout, &heading);
	strbuf__free(&heading);
	if (!err)
		err = print_table(top, &activity_cpus);
	if (err)
		return err;
	return print_table(top, &activity_threads);
}

static int cut_interval(struct top *top)
{
	int err = activity__cut(top->activity, top->read_ns, &top->interval);

	top->interval.cpus.count = MIN(top->interval.cpus.count, session__used_cpus(top->session));
	if (!err)
		err = top->screen ? top_screen__draw(top->screen) : print_interval(top);
	top->cut_ns += MIN(top->opts->interval_ns, UINT64_MAX - top->cut_ns);
	top->quit |= ++top->intervals == top->opts->count;
	return err;
}

static int apply_events(void *ctx, const struct event *events, size_t count)
{
	return activity__apply(ctx, events, count);
}

static int catch_up(struct top *top)
{
	struct flight *flight = session__flight(top->session);
	struct window *window = flight__window(flight);
	const uint64_t end_ns = top->finished ? top->view.info->end_ns : window__watermark(window);
	int err = 0;

	while (!err && !top->quit && top->read_ns < end_ns) {
		const uint64_t to_ns = MIN(end_ns, top->cut_ns);

		err = window__read(window, top->read_ns, to_ns, apply_events, top->activity);
		top->read_ns = to_ns;
		if (!err && (to_ns == top->cut_ns || top->finished))
			err = cut_interval(top);
	}
	if (err)
		return err;
	return flight__trim(flight, top->read_ns);
}

static int tick(struct top *top)
{
	const struct session_progress progress = session__progress(top->session);
	int err;

	if (!target_has_ended(&top->opts->record, &top->command, &progress)) {
		err = session__tick(top->session);
		if (err)
			return err;
		return catch_up(top);
	}

	if (top->screen)
		log_info("the target has ended, and this is its last interval");
	session__await_frees(top->session);
	top->finished = true;
	err = session__finish(top->session);
	if (!err)
		err = catch_up(top);
	top->quit |= top->opts->batch || top->opts->count;
	return err;
}

/* A failure has been reported, and the user may free some space and try again. */
static int save(struct top *top)
{
	const unsigned int number = top->saved ? top->saved + 1 : 0;
	struct saved_window saved;
	char *path;
	int err;

	if (!top->intervals) {
		log_info("there is nothing to save yet");
		return 0;
	}
	/* With no digits to it, a zero prints as nothing. */
	if (asprintf(&path, "%s%s%.0u", top->opts->record.path, number ? "." : "", number) < 0)
		return -ENOMEM;
	err = session__save(top->session, top->read_ns,
			    &(struct window_file){ path, OWNER_UNCHANGED }, &saved);
	if (!err) {
		log_info("saved the last %s to %s (%s)", format_duration(saved.duration_ns).text,
			 path, format_size(saved.totals.bytes).text);
		top->saved++;
	}
	free(path);
	return err == -ENOMEM ? err : 0;
}

static int take_keys(struct top *top)
{
	int key, err = 0;

	while (!err && !top->quit && (key = terminal__key(top->terminal)) != PRESSED_NONE) {
		const enum top_request request = top_screen__press(top->screen, key);

		top->quit = request == TOP_QUIT;
		err = request == TOP_SAVE ? save(top) : 0;
		if (!err)
			err = top_screen__draw(top->screen);
	}
	return err;
}

/* Waits for one, and returns its number. */
static int next_signal(const struct top *top)
{
	struct signalfd_siginfo info;

	return read(top->signals, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

static int take_signal(struct top *top)
{
	const int number = next_signal(top);

	top->quit |= ends_run(number);
	if (number == SIGUSR1 && top->screen) {
		const int err = save(top);

		if (err)
			return err;
	} else if (number == SIGUSR1 || number == SIGUSR2) {
		explain_ignored_signal(number);
	}
	if (!top->screen)
		return 0;
	terminal__refit(top->terminal);
	return top_screen__draw(top->screen);
}

static int run(struct top *top)
{
	struct pollfd inputs[] = {
		{ .fd = top->signals, .events = POLLIN },
		{ .fd = top->screen ? STDIN_FILENO : -1, .events = POLLIN },
	};
	uint64_t tick_ns = 0;
	int err = top->screen ? top_screen__draw(top->screen) : 0;

	while (!err && !top->quit) {
		const uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (!top->finished && now >= tick_ns) {
			tick_ns = now + FLUSH_INTERVAL_NS;
			err = tick(top);
			/* However long that took, keys and signals get their turn. */
			tick_ns = MAX(tick_ns, clock_ns(CLOCK_MONOTONIC) + NSEC_PER_MSEC);
			continue;
		}
		if (poll(inputs, ARRAY_SIZE(inputs),
			 top->finished ? -1 : (int)((tick_ns - now) / NSEC_PER_MSEC) + 1) <= 0)
			continue;
		top->quit = inputs[1].revents & ~POLLIN;
		if (inputs[0].revents)
			err = take_signal(top);
		if (!err && inputs[1].revents)
			err = take_keys(top);
	}
	return err;
}

static int take_signals(struct top *top)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	take_over_process(&signals);
	top->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	return top->signals < 0 ? log_error(-errno, "cannot watch for signals: %m") : 0;
}

static int start(struct top *top)
{
	const struct top_opts *opts = top->opts;
	int err = features__probe(&top->features);

	if (!err)
		err = binaries__new(&(struct binaries_opts){ 0 }, &top->binaries);
	if (!err)
		err = session__new(&opts->record, top->features, top->binaries, top->command.pid,
				   &top->session);
	if (err)
		return err;
	features__drop_types(top->features);
	top->view = (struct activity_view){
		.info = session__info(top->session),
		.names = window__names(flight__window(session__flight(top->session))),
		.interval = &top->interval,
		.order = opts->order,
		.filter = opts->filter,
	};
	if (opts->batch)
		err = printer__new(&(struct printer_opts){ opts->format, stdout }, &top->sink);
	else
		err = terminal__open(&top->terminal) ?:
			      top_screen__new(top->terminal, &top->view, &top->screen);

	if (!err)
		err = session__start(top->session, -1);
	if (!err)
		err = activity__new(top->view.info, &top->activity);
	top->read_ns = top->view.info->start_ns;
	top->cut_ns = top->read_ns + MIN(opts->interval_ns, UINT64_MAX - top->read_ns);
	return err || !opts->record.command ? err : command__release(&top->command);
}

/* Nobody would see it any more. A signal that comes meanwhile is passed on. */
static void end_command(struct top *top)
{
	for (int number = SIGTERM; top->command.pid;) {
		if (is_for_command(number))
			kill(top->command.pid, number);
		number = next_signal(top);
		command__is_running(&top->command);
	}
}

int top_run(const struct top_opts *opts, int *status)
{
	struct top top = { .opts = opts, .signals = -1 };
	int err = opts->record.command ? fork_command(&top) : 0;

	if (!err)
		err = take_signals(&top);
	if (!err)
		err = start(&top);
	if (!err)
		err = run(&top);

	top_screen__delete(top.screen);
	terminal__close(top.terminal);
	sink__delete(top.sink);
	interval__clear(&top.interval);
	activity__delete(top.activity);
	session__delete(top.session);
	binaries__delete(top.binaries);
	features__delete(top.features);

	*status = top.finished || top.command.exec_failed ? top.command.status : 0;
	command__cancel(&top.command);
	end_command(&top);
	if (top.signals >= 0)
		close(top.signals);
	return err;
}
