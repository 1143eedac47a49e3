#!/bin/sh
# shellcheck disable=SC2154 # start_redis sets server.

PINGS='redis-cli -r 300 -i 0.005 incr visits >/dev/null'

trial_redis_slow_command() {
	start_redis --enable-debug-command yes
	redis-cli debug populate 1000000
	weft record -g -p "$server" -- sh -c "$PINGS & sleep 0.5; redis-cli keys '*absent*'; wait"
	names_first 'Stall: redis-server .*mostly running' '^redis-server .* ran on a CPU'
	expect 'the stack' keysCommand "$(cat why)"
}

trial_redis_sleep_in_the_loop() {
	start_redis --enable-debug-command yes
	weft record -p "$server" -- sh -c "$PINGS & sleep 0.5; redis-cli debug sleep 0.3; wait"
	names_first 'Stall: redis-server .*nanosleep' '^redis-server .* waited for a timer'
}

trial_redis_save_on_the_same_cpu() {
	start_redis --enable-debug-command yes
	redis-cli debug populate 1500000
	taskset -cp "$(last_cpu)" "$server"
	weft record -p "$server" -- taskset -c "$(first_cpu)" sh -c "
		redis-cli bgsave
		timeout 0.5 redis-benchmark -q -t lpush -P 200 -c 8 -l >/dev/null || true"
	names_first 'CPU starvation: redis-server' \
		'^redis-server .* waited for a CPU, behind redis-rdb-bgsave'
}

trial_redis_healthy() {
	start_redis
	weft record -p "$server" -- sh -c "$PINGS"
	gives_no_alarm
}
