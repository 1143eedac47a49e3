#!/bin/sh

# Usage: start_nginx ACCESS_LOG
start_nginx() {
	cat >nginx.conf <<-END
		user root;
		daemon off;
		pid nginx.pid;
		events {}
		http {
			access_log $1;
			client_body_temp_path .;
			fastcgi_temp_path .;
			proxy_temp_path .;
			scgi_temp_path .;
			uwsgi_temp_path .;
			server {
				listen 127.0.0.1:8080;
				gzip on;
				location / { root .; }
			}
		}
	END
	seq 30000 >index.html
	cat >visit <<-'END'
		# Usage: visit COUNT PAUSE ENCODING
		import http.client, sys, time
		server = http.client.HTTPConnection("127.0.0.1", 8080)
		for _ in range(int(sys.argv[1])):
		    server.request("GET", "/?" + "x" * 500, headers={"Accept-Encoding": sys.argv[3]})
		    server.getresponse().read()
		    time.sleep(float(sys.argv[2]))
	END
	nginx -p "$PWD" -c nginx.conf -e error.log &
	server=$!
	await /usr/bin/python3 visit 1 0 identity
}

trial_nginx_behind_a_neighbour() {
	start_nginx off
	taskset -cp "$(last_cpu)" "$(pgrep -P "$server")"
	hog "$(last_cpu)"
	weft record -p "$server" -- taskset -c "$(first_cpu)" /usr/bin/python3 visit 20 0 gzip
	names_first 'CPU starvation: nginx: worker process .* behind backup' \
		'^nginx: worker process .* waited for a CPU, behind backup'
}

# The log goes into a pipe, whose reader takes a break.
trial_nginx_log_shipper_falls_behind() {
	mkfifo access.log
	cp "$(command -v dash)" shipper
	# shellcheck disable=SC2016 # The shipper expands it.
	./shipper -c 'exec 3<>access.log
		for _ in $(seq 100); do read -r line <&3; done
		sleep 1.5; while read -r line <&3; do :; done' &
	shipper=$!
	start_nginx access.log
	weft record -p "$server,$shipper" -- /usr/bin/python3 visit 300 0.001 identity
	names_first 'Stall: nginx: worker process .* in write\(.*access.log' \
		'^sleep .* waited for a timer .*while shipper waited'
}

trial_nginx_healthy() {
	start_nginx off
	weft record -p "$server" -- /usr/bin/python3 visit 300 0.005 identity
	gives_no_alarm
}
