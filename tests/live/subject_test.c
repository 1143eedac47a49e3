/* What a call that blocks was about. A FIFO stands for any file with a path. */
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"

#define ODD_NAME "a \"b\"\n\033[2J\xff"

static const char *open_fifo(const char *path)
{
	ASSERT_EQ(0, mkfifo(path, 0600));
	return attach__id(open(path, O_RDWR));
}

/* Goes @depth directories down, each with the longest name, and returns that part of the path. */
static const char *descend(int depth)
{
	const char *name = test__format("%0*d", NAME_MAX, 0), *path = "";

	while (depth--) {
		ASSERT_EQ(0, mkdir(name, 0700) || chdir(name));
		path = test__format("%s/%s", path, name);
	}
	return path;
}

static const char *open_tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	const int server = socket(AF_INET, SOCK_STREAM, 0);
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	ASSERT_EQ(0, bind(server, (struct sockaddr *)&address, size) || listen(server, 1));
	ASSERT_EQ(0, getsockname(server, (struct sockaddr *)&address, &size));
	ASSERT_EQ(0, connect(client, (struct sockaddr *)&address, size));
	return attach__id(client);
}

static const char *file_at(const json_t *subjects, size_t index)
{
	return row__str(rows__at(subjects, index), "file");
}

TEST(calls_that_block_name_their_file_socket_or_futex_and_others_nothing)
{
	const char *mounted, *odd, *deep, *too_deep, *deep_path, *cut, *text;
	int pipe_fds[2], unix_fds[2];
	const json_t *account;
	json_t *subjects;

	live__unshare_mounts();
	ASSERT_EQ(0, mkdir("mount", 0700) || mount("none", "mount", "tmpfs", 0, NULL));
	ASSERT_EQ(0, pipe(pipe_fds));
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, unix_fds));
	odd = open_fifo(ODD_NAME);
	ASSERT_EQ(0, chdir("mount"));
	mounted = open_fifo("fifo");
	deep_path = test__format("%s%s/deep", test__path("mount"), descend(3));
	deep = open_fifo("deep");
	descend(17);
	too_deep = open_fifo("too-deep");
	ASSERT_EQ(0, chdir(test__dir()));

	account = live__account(RECORD("--", live__workload("blocker"), mounted, odd, deep,
				       too_deep, attach__id(pipe_fds[0]), open_tcp(),
				       attach__id(unix_fds[0]), attach__id(eventfd(0, 0))));
	subjects = rows__with_str(WEFT_ROWS("dump", "--from", live__time(account, "from_ns"),
					    "--to", live__time(account, "to_ns")),
				  "type", "subject");
	ASSERT_EQ(9, rows__count(subjects));
	EXPECT_STREQ(test__path("mount/fifo"), file_at(subjects, 0));
	EXPECT_STREQ(test__path("a \"b\"\n\033[2J\\xff"), file_at(subjects, 1));
	EXPECT_STREQ(deep_path, file_at(subjects, 2));
	cut = file_at(subjects, 3);
	EXPECT_EQ(0, strncmp(cut, ".../000", strlen(".../000")));
	EXPECT_STREQ("/too-deep", strrchr(cut, '/'));
	EXPECT_STREQ("pipe", file_at(subjects, 4));
	EXPECT_STREQ("socket:TCP", file_at(subjects, 5));
	EXPECT_CONTAINS("socket:UNIX", file_at(subjects, 6));
	EXPECT_STREQ("[eventfd]", file_at(subjects, 7));
	EXPECT_STREQ(row__str(account, "lock"), row__str(rows__at(subjects, 8), "futex"));

	text = WEFT_OK("dump")->out;
	EXPECT_CONTAINS("[2J", text);
	EXPECT_FALSE(strpbrk(text, "\033\xff"));
	live__expect_whole_capture();
}

static void expect_odd_subjects(const json_t *account)
{
	json_t *subjects = rows__with_str(WEFT_ROWS("dump"), "type", "subject");

	EXPECT_GE(rows__count(rows__with_str(subjects, "futex", row__str(account, "word"))), 1);
	EXPECT_GE(rows__count(rows__with_str(subjects, "file", "[io_uring]")), 1);
}

TEST_VM(a_list_of_futexes_and_a_registered_ring_are_named)
{
	struct command *weft = START_RECORD("--", live__workload("odd_subjects"));

	command__await_output(weft, "\n");
	live__open_gate();
	expect_odd_subjects(live__account(command__require_success(command__wait(weft))));
}

TEST_VM(they_are_named_also_where_the_sleep_began_before_the_attach)
{
	struct command *workload = command__start(ARGV(live__workload("odd_subjects")));

	command__await_output(workload, "\n");
	attach__finish(ATTACH("-p", attach__id(workload->pid)));
	live__open_gate();
	expect_odd_subjects(live__account(command__wait(workload)));
}
