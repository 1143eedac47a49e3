#!/bin/sh
# Programs that run to their end: SQLite, make and Python.

trial_sqlite_busy() {
	sqlite3 shop.db 'create table orders(id)'
	cp "$(command -v sqlite3)" archiver
	printf '%s\n' 'pragma synchronous = off;' 'begin exclusive;' '.shell touch locked; sleep 1' \
		'commit;' >archive.sql
	weft record -- sh -c "
		./archiver shop.db <archive.sql &
		until [ -e locked ]; do sleep 0.01; done
		sqlite3 -cmd '.timeout 5000' shop.db 'select count(*) from orders'; wait"
	names_first 'Contended lock: sqlite3 .* in fcntl' '^sleep .* timer.*attempts at a file.s lock'
	expect 'the holder' 'which waited for archiver' "$(cat why)"
}

# Every recipe takes one lock, so that -j is in vain.
trial_make_recipes_share_a_lock() {
	cp "$(command -v awk)" codegen
	# shellcheck disable=SC2016 # make expands it.
	printf 'all: a b c d\n%%:\n\tflock cache.lock ./codegen "BEGIN { while (i++ < 4e6); }" >$@\n' \
		>Makefile
	weft record -- make -r -j4 a b c d
	names_first 'Contended lock: flock x3 .* in flock\(.*cache.lock' '^codegen .* ran on a CPU'
}

trial_python_gil() {
	cat >app <<-'END'
		import os, threading, time
		def crunch_report():
		    with open(f"/proc/self/task/{threading.get_native_id()}/comm", "w") as comm:
		        comm.write("reporter")
		    while serving:
		        sum(i * i for i in range(10000))
		serving = True
		threading.Thread(target=crunch_report).start()
		for request in range(20):
		    time.sleep(0.02)
		    for query in range(10):
		        time.sleep(0.0001)
		serving = False
	END
	weft record -g -- /usr/bin/python3 app
	names_first 'Contended lock: python3.* in futex\(GIL\)' '^reporter .*while python3 waited.* on the GIL'
	expect "the holder's stack" ' at [^(]*> crunch_report' "$(cat why)"
}

trial_python_callback_sleeps() {
	cat >app <<-'END'
		import asyncio, time
		def legacy_blocking_lookup():
		    time.sleep(0.15)
		async def refresh():
		    for turn in range(2):
		        await asyncio.sleep(0.3)
		        legacy_blocking_lookup()
		async def tick():
		    for turn in range(80):
		        await asyncio.sleep(0.01)
		async def main():
		    await asyncio.gather(refresh(), tick())
		asyncio.run(main())
	END
	weft record -g -- /usr/bin/python3 app
	names_first 'Stall: python3.*callback refresh .* in legacy_blocking_lookup \(app:3\)' \
		'^python3 .* waited for a timer'
	expect 'its stack' 'refresh > legacy_blocking_lookup' "$(cat why)"
}

trial_python_callback_hangs() {
	cat >app <<-'END'
		import asyncio, time
		async def lookup():
		    print("ready", flush=True)
		    time.sleep(100)
		asyncio.run(lookup())
	END
	/usr/bin/python3 app >app.log &
	await grep -q ready app.log
	weft record -g -p $! -d 300ms
	names_first 'Stall: python3.*callback lookup' '^python3 .* clock_nanosleep'
}

trial_python_blocks_its_event_loop() {
	cat >app <<-'END'
		import asyncio, os, socket, subprocess, time
		ours, theirs = socket.socketpair()
		if not os.fork():
		    for request in range(200):
		        theirs.send(b"!" if request == 100 else b"?")
		        theirs.recv(1)
		        time.sleep(0.003)
		    os._exit(0)
		theirs.close()
		async def serve():
		    reader, writer = await asyncio.open_connection(sock=ours)
		    while request := await reader.read(1):
		        if request == b"!":
		            subprocess.run(["awk", "BEGIN { while (i++ < 8e6); }"], timeout=60)
		        writer.write(request)
		asyncio.run(serve())
	END
	weft record -- /usr/bin/python3 app
	names_first 'Stall: python3' '^awk .* ran on a CPU.*looks at a child'
}
