// Usage: server healthy|reloading|client
// A server with all the usual idle goroutines, whose configuration may be reloaded slowly.
package main

import (
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

const address = "127.0.0.1:8080"

var (
	config sync.Mutex
	jobs   = make(chan chan string)
)

//go:noinline
func reloadConfig(length time.Duration) {
	config.Lock()
	defer config.Unlock()
	time.Sleep(length)
}

func handle(w http.ResponseWriter, _ *http.Request) {
	config.Lock()
	answer := make(chan string)
	config.Unlock()
	jobs <- answer
	io.WriteString(w, <-answer)
}

func work() {
	for answer := range jobs {
		answer <- "ok"
	}
}

// Each of these waits for hundreds of milliseconds, and another goroutine ends that.
func keepHouse(reload time.Duration) {
	chores, changed := make(chan *sync.WaitGroup), sync.NewCond(&sync.Mutex{})
	go func() {
		for done := range chores {
			time.Sleep(100 * time.Millisecond)
			done.Done()
		}
	}()
	go func() {
		for changed.L.Lock(); ; {
			changed.Wait()
		}
	}()
	for range time.Tick(500 * time.Millisecond) {
		var done sync.WaitGroup
		done.Add(1)
		chores <- &done
		done.Wait()
		reloadConfig(reload)
		changed.Signal()
	}
}

func ask() {
	for range time.Tick(10 * time.Millisecond) {
		if response, err := http.Get("http://" + address); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
}

func main() {
	if os.Args[1] == "client" {
		go ask()
		ask()
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		panic(err)
	}
	for i := 0; i < 4; i++ {
		go work()
	}
	go keepHouse(map[string]time.Duration{"reloading": 200 * time.Millisecond}[os.Args[1]])
	os.Stdout.WriteString("ready\n")
	http.Serve(listener, http.HandlerFunc(handle))
}
