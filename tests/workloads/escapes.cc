// Leaves traced functions without a return, in each way, and then sleeps outside of them.
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <string>
#include <ucontext.h>

static volatile int sink;
static jmp_buf plain;
static sigjmp_buf masked;
static ucontext_t context;

static void nap()
{
	const timespec length = { 0, 20'000'000 };

	nanosleep(&length, nullptr);
}

__attribute__((noipa)) static void jump_by_hand(void **buffer)
{
	__builtin_longjmp(buffer, 1);
}

namespace traced
{

__attribute__((noipa)) void throws()
{
	throw 1;
}

__attribute__((noipa)) void calls_what_throws()
{
	sink = std::stoi("no number");
}

__attribute__((noipa)) void naps_and_throws()
{
	nap();
	throw 1;
}

__attribute__((noipa)) void jumps()
{
	longjmp(plain, 1);
}

__attribute__((noipa)) void is_interrupted()
{
	raise(SIGUSR1);
	sink = 0;
}

__attribute__((noipa)) void sets_context()
{
	sink = 1;
	setcontext(&context);
	sink = 0;
}

__attribute__((noipa)) void jumps_unseen(void **buffer)
{
	jump_by_hand(buffer);
	sink = 0;
}

} // namespace traced

// Its frame is too large for the next traced call to be taken for one in the same place.
__attribute__((noipa)) static void from_afar(void (*function)())
{
	volatile char room[64 * 1024];

	room[0] = 0;
	function();
	sink = room[0];
}

static void catch_from(void (*function)())
{
	try {
		from_afar(function);
	} catch (...) {
	}
	nap();
}

__attribute__((noipa)) static void jump_unseen()
{
	void *buffer[5];

	if (!__builtin_setjmp(buffer))
		traced::jumps_unseen(buffer);
	nap();
}

int main()
{
	jump_unseen();
	if (!setjmp(plain))
		traced::jumps();
	nap();

	signal(SIGUSR1, [](int) { siglongjmp(masked, 1); });
	if (!sigsetjmp(masked, 1))
		traced::is_interrupted();
	nap();

	sink = 0;
	getcontext(&context);
	if (!sink)
		traced::sets_context();
	nap();

	catch_from(traced::calls_what_throws);
	catch_from(traced::naps_and_throws);
	catch_from(traced::throws);
	return 0;
}
