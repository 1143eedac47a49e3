#!/bin/sh
# Node: a callback that blocks the loop, and requests that wait for libuv's pool of workers.

PROGRAMS=$(cd "$(dirname "$0")" && pwd)/programs

# Usage: start_server PROGRAM WORKERS
start_server() {
	UV_USE_IO_URING=0 UV_THREADPOOL_SIZE=$2 node "$PROGRAMS/$1" 8080 2>server.log &
	server=$!
	await grep -q ready server.log
	while :; do
		"$PROGRAMS/ask" / >/dev/null
		sleep 0.01
	done &
}

# Usage: explain_slowest NTH
explain_slowest() {
	weft requests --json | grep '"role":"server"' | sed -n "$1"'s/.*"id":\([0-9]*\).*/\1/p' >id
	weft why --request "$(cat id)" | tee why
}

trial_node_callback_blocks_its_loop() {
	start_server backend.js 1
	weft record -g -p "$server" -- sh -c "sleep 0.5; $PROGRAMS/ask /block; sleep 0.5"
	names_first 'Stall: node.* blocked its event loop, in renderReport \(backend.js' \
		'^node .* ran on a CPU'
	expect 'its stack' 'renderReport' "$(cat why)"
}

# It waits for its CPU for longer than it runs, but would block the loop without that.
trial_node_callback_blocks_its_loop_on_a_busy_cpu() {
	cat >app.js <<-'END'
		setInterval(() => {}, 5);
		process.on('SIGUSR2', function renderReport() {
			for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200000;)
				JSON.stringify(Array(10000).fill(start));
			require('fs').writeFileSync('done', '');
		});
		console.log('ready');
	END
	taskset -c "$(last_cpu)" node app.js >server.log &
	server=$!
	await grep -q ready server.log
	for _ in 1 2; do
		taskset -c "$(last_cpu)" sh -c 'while :; do :; done' &
	done
	weft record -g -p $server -- sh -c "sleep 1; kill -USR2 $server
		until [ -e done ]; do sleep 0.1; done; sleep 0.2"
	expect 'a finding' 'callback renderReport .* blocked its event loop' "$(weft report | tee report)"
}

trial_node_callback_spins_at_the_attach() {
	node -e 'setTimeout(function validate() { fs.writeFileSync("spinning", ""); for (;;); })' &
	await test -e spinning
	weft record -g -p $! -d 400ms
	names_first 'Stall: node.* callback validate .* blocked its event loop' '^node .* ran on a CPU'
}

# With one worker, the second job is queued, and wakes nobody.
trial_request_waits_for_nodes_pool() {
	start_server pool.js 1
	weft record -g -p "$server" -- sh -c "$PROGRAMS/ask /hash & $PROGRAMS/ask /hash; wait"
	for nth in 2 1; do
		explain_slowest $nth
		expect "the worker's stack" \
			'node .* ran on a CPU .* at [^%]*(kdf_pbkdf2_derive|HMAC|SHA512)' "$(cat why)"
	done
	expect 'the queue' 'was busy with another request' "$(cat why)"
}

# It is not the open that is slow, but a later one of the jobs that make up a readFile().
trial_request_waits_for_nodes_file_read() {
	mkfifo slow
	start_server pool.js 4
	cp "$(command -v bash)" producer
	mkfifo silence
	echo "$PROGRAMS/ask /read & read -t 0.5 <>silence >slow; wait" >read.sh
	weft record -g -p "$server" -- ./producer read.sh
	explain_slowest 1
	expect 'the first cause' '^producer .* waited for a timer .*while node waited for it in read\(.*slow' \
		"$(sed '/^That is/,$d' why)"
	expect "the worker's stack" 'awaited at [^(]*uv__fs_' "$(cat why)"
}

# The wait for the child is in a loop of its own, which is deeper than the idle one, and no lock.
trial_node_callback_waits_for_a_child() {
	cat >app.js <<-'END'
		let count = 0;
		require('http').createServer(function handle(request, response) {
			if (++count == 60)
				require('child_process').execSync('sleep 0.3');
			response.end();
		}).listen(8080, '127.0.0.1', () => console.log('ready'));
	END
	node app.js >server.log &
	server=$!
	await grep -q ready server.log
	weft record -g -p $server -- /usr/bin/python3 -c 'import http.client, time
server = http.client.HTTPConnection("127.0.0.1", 8080)
for _ in range(100):
    server.request("GET", "/")
    server.getresponse().read()
    time.sleep(0.005)'
	names_first 'Stall: node.* callback handle' '^sleep .* waited for a timer'
}
