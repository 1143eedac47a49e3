// Plays the scene that its argument names. It imports little, so that it builds quickly.
package main

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

var sum int

//go:noinline
func nap(length time.Duration) {
	span := syscall.NsecToTimespec(int64(length))
	for syscall.Nanosleep(&span, &span) == syscall.EINTR {
	}
}

// parked: a thread blocks beneath an inlined call, a generic function and two wrappers.

type reader interface{ read(fd int) }
type pipe struct{ a, b int }

//go:noinline
func (pipe) read(fd int) {
	var one [1]byte
	syscall.Read(fd, one[:])
}

func inlined(r reader, fd int) {
	r.read(fd)
}

//go:noinline
func generic[T any](r reader, fd int, _ T) {
	inlined(r, fd)
}

func parked() {
	var fds [2]int
	syscall.Pipe(fds[:])
	go generic(&pipe{}, fds[0], "")
	dump := make([]byte, 1<<16)
	for size := 0; !contains(dump[:size], "[syscall"); size = runtime.Stack(dump, true) {
		time.Sleep(time.Millisecond)
	}
	nap(100 * time.Millisecond)
	os.Stdout.Write(dump[:runtime.Stack(dump, true)])
}

func contains(text []byte, word string) bool {
	for ; len(text) >= len(word); text = text[1:] {
		if string(text[:len(word)]) == word {
			return true
		}
	}
	return false
}

// system: much of the time goes on the system stack, in each of the ways that lead there.

//go:noinline
func grow(depth int) int {
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + 1
}

//go:noinline
func grower(done chan int) {
	done <- grow(400)
}

//go:noinline
func readClock() {
	for i := 0; i < 2000000; i++ {
		sum += time.Now().Nanosecond()
	}
}

//go:noinline
func readStats() {
	var stats runtime.MemStats
	for i := 0; i < 10000; i++ {
		runtime.ReadMemStats(&stats)
	}
}

func system() {
	runtime.GOMAXPROCS(1)
	readClock()
	readStats()
	done := make(chan int)
	for i := 0; i < 3000; i++ {
		go grower(done)
		<-done
	}
}

// calls: goroutines share two threads, and each parks and yields within its calls.

//go:noinline
func tracedInner() {
	time.Sleep(2 * time.Millisecond)
	runtime.Gosched()
}

//go:noinline
func tracedOuter() {
	tracedInner()
	nap(100 * time.Microsecond)
	tracedInner()
}

func calls() {
	var all sync.WaitGroup
	for i := 0; i < 20; i++ {
		all.Add(1)
		go func() {
			for round := 0; round < 5; round++ {
				tracedOuter()
			}
			all.Done()
		}()
	}
	all.Wait()
}

// chain: one waits for an answer from another, which waits for the mutex of a third.

var lock sync.Mutex

//go:noinline
func holder(held chan bool) {
	lock.Lock()
	held <- true
	time.Sleep(300 * time.Millisecond)
	lock.Unlock()
}

//go:noinline
func answerer(answer chan bool) {
	lock.Lock()
	answer <- true
}

//go:noinline
func asker() {
	held, answer := make(chan bool), make(chan bool)
	go holder(held)
	<-held
	go answerer(answer)
	<-answer
}

func main() {
	map[string]func(){"parked": parked, "system": system, "calls": calls, "chain": asker}[os.Args[1]]()
}
