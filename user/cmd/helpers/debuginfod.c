#include "cmd/helpers/debuginfod.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/units.h"
#include "cmd/helpers/helper.h"
#include "record/target/account.h"

bool debuginfod__is_configured(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " \t\n")];
}

/* Whoever ran sudo, unless that was root too. */
static const char *unprivileged_user(void)
{
	const char *text = getenv("SUDO_UID");
	uint64_t uid;

	if (text && !parse_number(text, UINT32_MAX - 1, &uid) && uid && getpwuid((uid_t)uid))
		return text;
	return "nobody";
}

/* This comes before the exec, so that not even the start-up code of a library runs as root. */
static int give_up_privileges(void)
{
	struct account *account;
	int err;

	if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return -errno;
	if (getuid() && geteuid())
		return 0;
	err = account__find(unprivileged_user(), &account);
	if (err)
		return err;
	err = account__assume(account);
	account__delete(account);
	/* That one is root's. */
	unsetenv("XDG_CACHE_HOME");
	return err;
}

/* The helper is open already, since its new user may be unable to reach it by its path. */
static int become_helper(int helper, int output, char **argv)
{
	sigset_t none;
	int err = give_up_privileges();

	if (err)
		return log_error(err, "cannot give up root for debuginfod: %m");
	/* The recorder blocks the signals that should end a download. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (dup2(output, STDOUT_FILENO) >= 0) {
		close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
		fexecve(helper, argv, environ);
	}
	return log_error(-errno, "cannot run weft-debuginfod: %m");
}

/* Returns the helper's exit status, or an error. It has said why, unless that is 0 or not found. */
static int run_helper(int output, char **argv)
{
	const int helper = helper__open("debuginfod");
	int status;
	pid_t pid;

	if (helper < 0)
		return log_error(helper, "cannot use the helper weft-debuginfod: %m");
	/* If that is ignored, as it may have been inherited, no status is kept. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		become_helper(helper, output, argv);
		_exit(EXIT_FAILURE);
	}
	close(helper);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return log_error(-errno, "cannot run weft-debuginfod: %m");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/* The file comes as bytes and not as a path, so root opens nothing that the helper has chosen. */
static int fetch(struct fetcher *fetcher, enum fetched_kind kind, const char *build_id,
		 const char *path)
{
	struct debuginfod *debuginfod = (struct debuginfod *)fetcher;
	char *argv[] = { "weft-debuginfod", kind == FETCH_BINARY ? "executable" : "debuginfo",
			 (char *)build_id, NULL };
	struct strbuf name = { 0 };
	int output, status;

	if (debuginfod->given_up)
		return -ENOENT;
	output = memfd_create("debuginfod", MFD_CLOEXEC);
	if (output < 0)
		return -errno;
	escape__terminal(&name, basename(path));
	log_status(STATUS_IN_LINE, "asking debuginfod about %s", strbuf__text(&name));
	status = run_helper(output, argv);
	log_status_end();
	if (!status)
		log_info("debuginfod has %s%s", kind == FETCH_BINARY ? "" : "the debug file of ",
			 strbuf__text(&name));
	strbuf__free(&name);
	if (!status)
		return output;
	close(output);
	/* A server that does not answer would cost its timeout for each file. */
	debuginfod->given_up = status != EXIT_NO_DEBUG_FILE;
	if (debuginfod->given_up)
		log_warning("going on without debuginfod");
	return -ENOENT;
}

struct fetcher *debuginfod__init(struct debuginfod *debuginfod, bool for_lines)
{
	*debuginfod = (struct debuginfod){ .fetcher = { fetch, for_lines } };
	return debuginfod__is_configured() ? &debuginfod->fetcher : NULL;
}
