/*
 * Takes two page faults that the kernel never counts as handled: one makes a syscall fail with
 * EFAULT, and a signal interrupts the other. After each it spins, and prints the span of that.
 */
#include <linux/userfaultfd.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "workload.h"

static sigjmp_buf resume;

static void give_up_waiting(int number)
{
	siglongjmp(resume, number);
}

static void *map_page(int protection)
{
	void *page = mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

static void fail_with_efault(void)
{
	CHECK(syscall(SYS_getcwd, map_page(PROT_NONE), PAGE) < 0 && errno == EFAULT);
}

/* Nobody serves the page, so its fault sleeps until the signal. */
static void be_interrupted(void)
{
	const int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	volatile char *page = map_page(PROT_READ);
	struct uffdio_register area = { { (long)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };

	CHECK(fd >= 0 && !ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	CHECK(!ioctl(fd, UFFDIO_REGISTER, &area));
	CHECK(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = give_up_waiting }, NULL));
	/* Restoring the signal mask would be a syscall. */
	if (!sigsetjmp(resume, false)) {
		ualarm(50000, 0);
		(void)*page;
		abort();
	}
}

/* Makes no syscall and takes no fault, either of which would show that the last fault is over. */
static void spin_after(void (*fault)(void))
{
	long long from;

	fault();
	from = now_ns();
	while (now_ns() < from + 100 * MS)
		;
	printf("{\"from_ns\":%lld,\"to_ns\":%lld}\n", from, from + 100 * MS);
}

int main(void)
{
	now_ns();
	CHECK(!mlockall(MCL_CURRENT));
	spin_after(fail_with_efault);
	spin_after(be_interrupted);
	return 0;
}
