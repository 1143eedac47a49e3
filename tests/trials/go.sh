#!/bin/sh

# Usage: record_server healthy|reloading
record_server() {
	[ -e "$TMPDIR/go-server" ] ||
		HOME=$TMPDIR GOCACHE=$TMPDIR/go-cache go build -ldflags='-s -w' -o "$TMPDIR/go-server" \
			"$(dirname "$0")/programs/server.go"
	"$TMPDIR/go-server" "$1" >server.log &
	server=$!
	await grep -q ready server.log
	"$TMPDIR/go-server" client &
	weft record --goroutines -p $server -- sleep 1.5
}

trial_go_mutex() {
	record_server reloading
	names_first 'Contended lock: goroutines of go-server .* mutex in main.handle' \
		'^goroutine [0-9]+ waited for a timer in main.reloadConfig'
}

trial_go_healthy() {
	record_server healthy
	gives_no_alarm
}
