// Sleeps beneath calls from Go to C and back, twice over, and on a thread that C has made.
package main

/*
#include <pthread.h>
#include <time.h>

extern void calledBack(int), calledFromThread(void);

static __attribute__((noinline)) void c_sleeps(void)
{
	struct timespec span = { 0, 30000000 };

	while (nanosleep(&span, &span))
		;
}

// The array makes the frame one that is found through its frame pointer.
static __attribute__((noinline)) int c_calls(int depth)
{
	volatile char room[depth + 4096];

	room[0] = 0;
	calledBack(depth);
	return room[0];
}

static void *c_thread(void *unused)
{
	volatile char room[4096];

	room[0] = 0;
	calledFromThread();
	return room[0] ? unused : NULL;
}

static void c_spawns(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, c_thread, NULL);
	pthread_join(thread, NULL);
}
*/
import "C"

import "syscall"

//go:noinline
func goSleeps() {
	span := syscall.NsecToTimespec(30e6)
	for syscall.Nanosleep(&span, &span) == syscall.EINTR {
	}
}

// Makes the goroutine's stack move while C has frames between its own.
//
//go:noinline
func grow(depth int) int {
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + 1
}

//export calledBack
func calledBack(depth C.int) {
	if depth > 1 {
		C.c_calls(depth - 1)
		return
	}
	grow(1000)
	goSleeps()
	C.c_sleeps()
}

//export calledFromThread
func calledFromThread() {
	goSleeps()
}

func main() {
	C.c_calls(2)
	C.c_spawns()
}
