#!/bin/sh
# One request, followed through a proxy under load. The truth is an id that weft never sees.

PROGRAMS=$(cd "$(dirname "$0")" && pwd)/programs
export UV_USE_IO_URING=0

# Adds their ids to targets.
start_backends() {
	for port in 8001 8002 8003; do
		node "$PROGRAMS/backend.js" $port >>served 2>$port.log &
		targets=${targets:+$targets,}$!
		await grep -q ready $port.log
	done
}

listens() {
	ss -Htln "sport = $1" | grep -q .
}

# Usage: start_proxy [LISTEN_OPTION [UPSTREAM_OPTION]]
start_proxy() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop \
		-keyout key.pem -out cert.pem 2>/dev/null
	cat >nginx.conf <<-END
		user root;
		daemon off;
		pid nginx.pid;
		events {}
		http {
			access_log off;
			client_body_temp_path .;
			fastcgi_temp_path .;
			proxy_temp_path .;
			scgi_temp_path .;
			uwsgi_temp_path .;
			upstream fast { server 127.0.0.1:8001; ${2-} }
			upstream slow0 { server 127.0.0.1:8002; ${2-} }
			upstream slow1 { server 127.0.0.1:8003; ${2-} }
			server {
				listen 127.0.0.1:8080 ${1-};
				ssl_certificate cert.pem;
				ssl_certificate_key key.pem;
				proxy_http_version 1.1;
				proxy_set_header Connection "";
				location / { proxy_pass http://fast; }
				location /slow0 { proxy_pass http://slow0; }
				location /slow1 { proxy_pass http://slow1; }
			}
		}
	END
	nginx -p "$PWD" -c nginx.conf -e error.log &
	targets=${targets:+$targets,}$!
	await listens 8080
}

# Usage: leads_to_the_backends SCHEME keep|fresh
leads_to_the_backends() {
	wrk -t 1 -c 8 -d 100s "$1://127.0.0.1:8080/" >/dev/null &
	weft record -p "$targets" -- node "$PROGRAMS/client.js" "$1://127.0.0.1:8080" 1000 "$2" >asked
	kill $!
	weft requests
	weft requests --json >rows
	node "$PROGRAMS/score.js" rows asked served
}

trial_requests_keep_alive() {
	start_backends
	start_proxy '' 'keepalive 32;'
	leads_to_the_backends http keep
}

trial_requests_on_fresh_connections() {
	start_backends
	start_proxy
	leads_to_the_backends http fresh
}

trial_requests_over_tls() {
	start_backends
	start_proxy ssl 'keepalive 32;'
	leads_to_the_backends https fresh
}

# It reads several requests before it calls for any.
trial_requests_through_haproxy() {
	start_backends
	cat >haproxy.cfg <<-END
		global
			nbthread 1
		defaults
			mode http
			timeout client 30s
			timeout server 30s
			timeout connect 30s
		frontend shop
			bind 127.0.0.1:8080
			use_backend slow0 if { path_beg /slow0 }
			use_backend slow1 if { path_beg /slow1 }
			default_backend fast
		backend fast
			server only 127.0.0.1:8001
		backend slow0
			server only 127.0.0.1:8002
		backend slow1
			server only 127.0.0.1:8003
	END
	haproxy -db -f haproxy.cfg &
	targets=$targets,$!
	await listens 8080
	leads_to_the_backends http keep
}

# One thread reads each request, and a pool calls the backend and answers.
trial_requests_through_a_pool() {
	start_backends
	cat >app <<-'END'
		import concurrent.futures, selectors, socket
		def forward(client, request):
		    path = request.split()[1]
		    port = {b"/slow0": 8002, b"/slow1": 8003}.get(path[:6], 8001)
		    with socket.create_connection(("127.0.0.1", port)) as backend:
		        backend.sendall(b"GET %s HTTP/1.1\r\nHost: shop\r\n\r\n" % path)
		        client.sendall(backend.recv(4096))
		pool, loop = concurrent.futures.ThreadPoolExecutor(24), selectors.DefaultSelector()
		listener = socket.create_server(("127.0.0.1", 8080))
		loop.register(listener, selectors.EVENT_READ)
		while True:
		    for key, _ in loop.select():
		        if key.fileobj is listener:
		            loop.register(listener.accept()[0], selectors.EVENT_READ)
		        elif request := key.fileobj.recv(4096):
		            pool.submit(forward, key.fileobj, request)
		        else:
		            loop.unregister(key.fileobj)
		            key.fileobj.close()
	END
	/usr/bin/python3 app &
	targets=$targets,$!
	await listens 8080
	leads_to_the_backends http keep
}

# Usage: follows CAUSE
# The slowest request is followed, and the first sentence matches.
follows() {
	weft requests | tee report
	sh -c "$(grep '^weft why' report)" | tee why
	expect 'the first cause' "$1" "$(sed '/^That is/,$d' why)"
}

trial_request_set_aside_by_a_backend() {
	start_backends
	start_proxy '' 'keepalive 32;'
	wrk -t 1 -c 4 -d 100s http://127.0.0.1:8080/ >/dev/null &
	weft record -p "$targets" -- "$PROGRAMS/ask" /slow0/0/400
	follows '^node .* (set the request on 127.0.0.1:8002 aside|waited for a timer)'
}

trial_request_behind_another_in_the_loop() {
	start_backends
	start_proxy '' 'keepalive 32;'
	weft record -g -p "$targets" -- sh -c "
		$PROGRAMS/ask /block &
		until [ -e blocking ]; do sleep 0.01; done
		$PROGRAMS/ask / >victim; wait"
	weft why --tid "$(cat victim)" | tee why
	expect 'the first cause' '^node .* was busy with another request' "$(sed '/^That is/,$d' why)"
	other=$(tr -s '\n ' ' ' <why | grep -o 'another request ([0-9]*' | sed -n '1s/.*(//p')
	weft why --request "$other" | tee why
	expect "that one's cause" '^node .* ran on a CPU' "$(sed '/^That is/,$d' why)"
}

trial_request_reaches_the_holder_of_a_row() {
	# shellcheck source=tests/trials/postgres.sh
	. "$(dirname "$0")/postgres.sh"
	start_postgres
	cat >app <<-'END'
		import http.server, psycopg2, threading
		sessions = threading.local()
		class Shop(http.server.BaseHTTPRequestHandler):
		    protocol_version = "HTTP/1.1"
		    def do_GET(self):
		        if not hasattr(sessions, "own"):
		            sessions.own = psycopg2.connect()
		        with sessions.own, sessions.own.cursor() as cursor:
		            cursor.execute("update stock set sold = 1 where id = 1" if self.path == "/buy"
		                           else "select sold from stock where id = 2")
		        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
		http.server.ThreadingHTTPServer(("127.0.0.1", 8001), Shop).serve_forever()
	END
	/usr/bin/python3 app &
	targets=$server,$!
	await listens 8001
	start_proxy '' 'keepalive 32;'
	wrk -t 1 -c 2 -d 100s http://127.0.0.1:8080/ >/dev/null &
	psql -qc 'create role auditor login superuser'
	mkfifo orders
	psql -q -U auditor <orders >held &
	exec 3>orders
	echo 'begin; update stock set sold = 0 where id = 1 returning sold;' >&3
	await grep -q row held
	weft record -g -p "$targets" -- sh -c "
		$PROGRAMS/ask /buy &
		sleep 0.1; echo 'select pg_sleep(0.7); commit;' >orders; wait"
	weft requests --endpoint '*:8080' | tee report
	sh -c "$(grep '^weft why' report)" | tee why
	expect 'the first cause' '^postgres: auditor .* waited for a timer .*while postgres: shop' \
		"$(sed '/^That is/,$d' why)"
}
