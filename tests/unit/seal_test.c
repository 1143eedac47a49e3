/* Sealing, and the making of files: no failure may cost what was there. */
#include "seal/seal.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/files/file.h"
#include "harness/command.h"
#include "unit/captures.h"

static struct stat status_of(const char *path)
{
	struct stat status;

	ASSERT_EQ(0, lstat(path, &status));
	return status;
}

static bool has_temp_file(void)
{
	glob_t found;
	const bool any = !glob(".weft-*", 0, NULL, &found);

	globfree(&found);
	return any;
}

/* Stands in for a full disk. */
static void limit_file_size(rlim_t size)
{
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, RLIM_INFINITY }));
}

static struct capture_totals seal(void)
{
	struct capture_totals totals;

	ASSERT_EQ(0, seal_capture(&(struct seal_opts){ .path = CAPTURE }, &totals));
	return totals;
}

static void write_random_capture(void)
{
	struct capture_writer *writer = capture__begin(256);

	for (uint64_t i = 0; i < 20000; i++)
		capture__add(writer, lrand48() % 256,
			     random_event(1 + i % (EV_TYPES - 1),
					  CAPTURE_START + i + lrand48() % 50));
	capture__flush(writer, 1, CAPTURE_START + 1);
	capture__add(writer, 0, mark(CAPTURE_START, 0));
	capture__end(writer);
}

TEST(seal_keeps_events_totals_owner_and_mode)
{
	const uid_t owner = geteuid() ?: 1234;
	struct capture_totals totals;
	struct contents raw, sealed;

	write_random_capture();
	ASSERT_EQ(0, chown(CAPTURE, owner, -1));
	ASSERT_EQ(0, chmod(CAPTURE, 0640));
	raw = capture__load(CAPTURE);
	totals = seal();
	sealed = capture__load(CAPTURE);

	ASSERT_EQ(raw.count, sealed.count);
	for (size_t i = 0; i < raw.count; i++) {
		if (raw.events[i].type == EV_RAW_STACK)
			raw.events[i] = event__with_stack(&raw.events[i],
							  sealed.events[i].stack.stack);
	}
	expect_same_events(raw.events, raw.count, &sealed);
	EXPECT_TRUE(sealed.totals.sealed && totals.sealed);
	EXPECT_EQ(raw.totals.events, sealed.totals.events);
	EXPECT_EQ(raw.totals.lost, sealed.totals.lost);
	EXPECT_EQ(1, sealed.totals.late);
	EXPECT_EQ(status_of(CAPTURE).st_size, totals.bytes);
	EXPECT_EQ(0640, status_of(CAPTURE).st_mode & ALLPERMS);
	EXPECT_EQ(owner, status_of(CAPTURE).st_uid);
	EXPECT_FALSE(has_temp_file());
}

TEST(seal_makes_a_cut_file_whole_and_keeps_its_loss)
{
	struct contents cut, sealed;
	size_t size;
	char *bytes;

	capture__write_sample();
	bytes = test__read_file(CAPTURE, &size);
	test__write_file(CAPTURE, bytes, find_chunk(bytes, size, CHUNK_EVENTS, 7) + 10);
	cut = capture__load(CAPTURE);
	EXPECT_FALSE(seal().truncated);
	sealed = capture__load(CAPTURE);
	expect_same_events(cut.events, cut.count, &sealed);
	EXPECT_TRUE(contents__has_loss_at(&sealed, CAPTURE_START + 31));
	EXPECT_FALSE(sealed.totals.truncated);
	EXPECT_STREQ("", sealed.messages);
}

TEST(seal_command_leaves_a_sealed_file_alone)
{
	ino_t inode;

	capture__write_sample();
	EXPECT_CONTAINS("60 events, 0 lost", WEFT_OK("seal", CAPTURE)->err);
	inode = status_of(CAPTURE).st_ino;
	EXPECT_CONTAINS("already sealed", WEFT_OK("seal", CAPTURE)->err);
	EXPECT_EQ(inode, status_of(CAPTURE).st_ino);
	EXPECT_EQ(1, WEFT("seal", "absent")->status);
	EXPECT_EQ(2, WEFT("seal", CAPTURE, CAPTURE)->status);
}

TEST(seal_refuses_a_file_that_is_being_recorded)
{
	struct capture_writer *writer = capture__begin(1);

	EXPECT_CONTAINS("still being recorded", WEFT("seal", CAPTURE)->err);
	capture__end(writer);
	EXPECT_TRUE(seal().sealed);
}

TEST(seal_on_a_full_disk_leaves_the_raw_file)
{
	struct capture_totals totals;
	struct contents before, after;
	const char *messages;
	int err;

	write_random_capture();
	before = capture__load(CAPTURE);
	limit_file_size(4096);
	messages__begin();
	err = seal_capture(&(struct seal_opts){ .path = CAPTURE }, &totals);
	messages = messages__end();
	limit_file_size(RLIM_INFINITY);

	EXPECT_EQ(-EFBIG, err);
	EXPECT_CONTAINS("cannot write " CAPTURE, messages);
	EXPECT_CONTAINS(CAPTURE " stays as it was", messages);
	after = capture__load(CAPTURE);
	expect_same_events(before.events, before.count, &after);
	EXPECT_FALSE(has_temp_file());
}

TEST(capture_writer_on_a_full_disk_says_so_once_and_leaves_a_readable_file)
{
	struct capture_writer *writer = capture__begin(1);
	struct capture_stream *stream = capture_writer__stream(writer, 0);
	uint64_t written = 0;
	const char *messages;
	int err = 0;

	limit_file_size(4096);
	messages__begin();
	for (uint64_t i = 0; i < 100; i++) {
		const struct event event = mark(CAPTURE_START + i, i);

		err = capture_stream__add(stream, &event) ?: capture_stream__flush(stream);
		written += !err;
	}
	limit_file_size(RLIM_INFINITY);
	EXPECT_EQ(-EFBIG, capture_writer__finish(writer, &(struct capture_info){ 0 }));
	messages = messages__end();
	capture_writer__delete(writer);

	EXPECT_EQ(-EFBIG, err);
	EXPECT_EQ(1, count_lines(messages));
	EXPECT_CONTAINS("cannot write " CAPTURE, messages);
	EXPECT_GT(written, 0);
	EXPECT_EQ(written, capture__load(CAPTURE).totals.events);
}

/*
 * A ping-pong of two tasks over a pipe, in which each step takes its own time and up to 80 ns more.
 */
TEST(seal_packs_a_ping_pong_into_two_bytes_an_event)
{
	struct capture_writer *writer = capture__begin(1);
	uint64_t time = CAPTURE_START;
	struct capture_totals totals;

	for (uint32_t turn = 0; turn < 20000; turn++) {
		const task_id_t task = 1 + turn % 2, other = 3 - task;
		struct event steps[] = {
			{ 180, .type = EV_SYSCALL_EXIT, .syscall_exit = { 1, 0 } },
			{ 320, .type = EV_SYSCALL_ENTER, .syscall_enter = { 1 } },
			{ 260, .type = EV_WAKING, .waking = { other } },
			{ 170, .type = EV_SYSCALL_EXIT, .syscall_exit = { 1, 1 } },
			{ 450, .type = EV_SYSCALL_ENTER, .syscall_enter = { 0 } },
			{ 640, .type = EV_SWITCH,
			  .sched_switch = { other, turn / 2 + 1, turn / 2 } },
		};

		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			time += steps[i].time + (uint64_t)lrand48() % 80;
			steps[i].time = time;
			steps[i].task = task;
			capture__add(writer, 0, steps[i]);
		}
	}
	capture__end(writer);
	totals = seal();
	EXPECT_LE(totals.bytes, 2 * totals.events);
}

static int make_file(const char *path, const char *text, enum earlier_file earlier)
{
	struct new_file file;
	int err = new_file__create(&file, path);

	if (!err) {
		ASSERT_EQ(strlen(text), write(file.fd, text, strlen(text)));
		err = new_file__publish(&file, earlier);
	}
	new_file__close(&file);
	return err;
}

TEST(new_file_keeps_or_replaces_the_earlier_one)
{
	struct new_file abandoned;

	ASSERT_EQ(0, make_file("f", "first", EARLIER_KEEP));
	EXPECT_EQ(-1, access("f.old", F_OK));
	ASSERT_EQ(0, make_file("f", "second", EARLIER_KEEP));
	ASSERT_EQ(0, make_file("f", "third", EARLIER_REPLACE));
	ASSERT_EQ(0, new_file__create(&abandoned, "f"));
	EXPECT_FALSE(has_temp_file());
	new_file__close(&abandoned);

	EXPECT_STREQ("third", test__read_file("f", NULL));
	EXPECT_STREQ("first", test__read_file("f.old", NULL));
	EXPECT_EQ(0600, status_of("f").st_mode & ALLPERMS);
	EXPECT_FALSE(has_temp_file());
}

TEST(new_file_refuses_what_is_not_a_regular_file_and_follows_no_link)
{
	test__write_file("precious", "kept", 4);
	ASSERT_EQ(0, symlink("precious", "link"));
	ASSERT_EQ(0, symlink("precious", "f.old"));
	ASSERT_EQ(0, mkdir("g.old", 0700));
	test__write_file("f", "f", 1);
	test__write_file("g", "g", 1);

	EXPECT_EQ(-EEXIST, make_file("link", "new", EARLIER_KEEP));
	EXPECT_EQ(-EEXIST, make_file("g.old", "new", EARLIER_KEEP));
	EXPECT_EQ(-ENOENT, make_file("absent/f", "new", EARLIER_KEEP));
	EXPECT_EQ(0, make_file("f", "new", EARLIER_KEEP));
	EXPECT_EQ(-EISDIR, make_file("g", "new", EARLIER_KEEP));
	EXPECT_STREQ("kept", test__read_file("precious", NULL));
	EXPECT_STREQ("g", test__read_file("g", NULL));
	EXPECT_FALSE(has_temp_file());
}

TEST(new_file_belongs_to_the_user_who_ran_sudo)
{
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "5678", 1);
	ASSERT_EQ(0, make_file("f", "", EARLIER_KEEP));
	/* Without root, the variables are left over from another sudo and mean nothing. */
	EXPECT_EQ(geteuid() ?: 1234, status_of("f").st_uid);
	EXPECT_EQ(geteuid() ? getegid() : 5678, status_of("f").st_gid);

	setenv("SUDO_UID", "12x", 1);
	ASSERT_EQ(0, make_file("f", "", EARLIER_KEEP));
	EXPECT_EQ(geteuid(), status_of("f").st_uid);
}

TEST(seal_writes_checkpoints_between_chunks_that_text_has_filled)
{
	struct capture_writer *writer = capture__begin(1);
	struct capture_reader *reader;
	char args[4096] = { 0 };

	for (uint64_t i = 0; i < 1000; i++) {
		for (size_t at = 0; at < sizeof(args) - 1; at++)
			args[at] = (char)('a' + lrand48() % 26);
		capture__add(writer, 0,
			     (struct event){ CAPTURE_START + i, args, sizeof(args), .task = 1,
					     .type = EV_COMMAND });
		/* So that the raw file's chunks end elsewhere. */
		if (i % 100 == 0)
			capture__flush(writer, 1, CAPTURE_START + i);
	}
	capture__end(writer);
	WEFT_OK("seal", CAPTURE);
	ASSERT_EQ(0, capture_reader__open(CAPTURE, &reader));
	EXPECT_GE(capture_reader__checkpoints(reader), 2);
	capture_reader__close(reader);
}
