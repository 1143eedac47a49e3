// Recurses until its stack has had to move several times.
package main

import (
	"os"
	"runtime"
)

//go:noinline
func grow(depth int) int {
	var ballast [128]int

	ballast[depth%len(ballast)] = depth
	if depth > 1 {
		return grow(depth-1) + ballast[depth%len(ballast)]
	}
	return ballast[1]
}

func main() {
	runtime.LockOSThread()
	if grow(200) != 200*201/2 {
		os.Exit(1)
	}
}
