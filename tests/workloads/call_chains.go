// Spins and then sleeps at the end of a known chain of calls.
package main

import (
	"syscall"
	"time"
)

var sum int

//go:noinline
func spin() {
	for i := 0; i < 100000; i++ {
		sum += i
	}
}

//go:noinline
func inner() {
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
		spin()
	}
	span := syscall.NsecToTimespec(30e6)
	for syscall.Nanosleep(&span, &span) == syscall.EINTR {
	}
}

//go:noinline
func outer() {
	inner()
}

func main() {
	outer()
}
