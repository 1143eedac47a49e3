// Exceptions and fibers that pass through the functions of the namespace "traced".
#include <cstdio>
#include <ucontext.h>

static volatile int sink;
static ucontext_t home, fiber;

namespace traced
{

__attribute__((noipa)) void thrower(int value)
{
	if (value)
		throw value;
}

__attribute__((noipa)) void passer(int value)
{
	thrower(value);
	sink = sink + 1;
}

__attribute__((noipa)) int catcher(int value)
{
	try {
		passer(value);
	} catch (int caught) {
		return caught;
	}
	return 0;
}

__attribute__((noipa)) void yield()
{
	swapcontext(&fiber, &home);
	sink = sink + 1;
}

__attribute__((noipa)) void resume()
{
	swapcontext(&home, &fiber);
	sink = sink + 1;
}

} // namespace traced

static int turns;

static void run_fiber()
{
	for (turns = 0; turns < 3; turns++)
		traced::yield();
}

int main()
{
	static char stack[64 * 1024];
	int caught = 0;

	for (int value = 0; value < 5; value++)
		caught += traced::catcher(value);

	getcontext(&fiber);
	fiber.uc_stack.ss_sp = stack;
	fiber.uc_stack.ss_size = sizeof(stack);
	fiber.uc_link = &home;
	makecontext(&fiber, run_fiber, 0);
	for (int turn = 0; turn < 4; turn++)
		traced::resume();
	return caught == 10 && turns == 3 ? 0 : 1;
}
