// Spins and then sleeps at the end of a known chain of calls.
package main

import (
	"runtime"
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
	// The runtime does both of these on its system stack.
	var stats runtime.MemStats
	for round := 0; round < 3000; round++ {
		runtime.ReadMemStats(&stats)
		for i := 0; i < 300; i++ {
			time.Now()
		}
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
