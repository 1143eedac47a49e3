/*
 * Sleeps in futex_waitv(), and on an io_uring ring by its registered number, which as a descriptor
 * is some other file. One thread does each, from the time that it prints until the gate opens.
 */
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "workload.h"

static uint32_t word;
static _Atomic pid_t word_tid, ring_tid;

static void *await_word(void *unused)
{
	struct futex_waitv waiter = { .uaddr = (uintptr_t)&word, .flags = FUTEX_32 };

	word_tid = gettid();
	CHECK(syscall(SYS_futex_waitv, &waiter, 1, 0, NULL, 0) >= 0);
	return unused;
}

static void *await_ring(void *unused)
{
	struct io_uring_params params = { 0 };
	const long ring = syscall(SYS_io_uring_setup, 4, &params);
	struct io_uring_rsrc_update slot = { .offset = STDOUT_FILENO, .data = (uint64_t)ring };

	CHECK(ring >= 0);
	ring_tid = gettid();
	CHECK(syscall(SYS_io_uring_register, ring, IORING_REGISTER_RING_FDS, &slot, 1) == 1);
	CHECK(syscall(SYS_io_uring_enter, slot.offset, 0, 1,
		      IORING_ENTER_GETEVENTS | IORING_ENTER_REGISTERED_RING, NULL, 0) >= 0);
	return unused;
}

/* The file starts with the syscall's number only while the thread is off its CPU. */
static bool sleeps_in(pid_t tid, long number)
{
	char text[64];
	FILE *file;

	if (!tid)
		return false;
	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", tid);
	file = fopen(text, "r");
	CHECK(file && fgets(text, sizeof(text), file));
	fclose(file);
	return strtol(text, NULL, 10) == number;
}

int main(void)
{
	start_thread(await_word, NULL);
	start_thread(await_ring, NULL);
	while (!sleeps_in(word_tid, SYS_futex_waitv) || !sleeps_in(ring_tid, SYS_io_uring_enter))
		sleep_ns(10 * MS);
	printf("{\"word\":\"%p\"}\n", (void *)&word);
	fflush(stdout);
	await_file("gate");
	return 0;
}
