#!/bin/sh
# What the trials share. Each records into weft.data, and ends in one of the two verdicts.

# With LIGHT set, a recording has --light in the place of any -g.
weft() {
	if [ -z "${LIGHT-}" ] || [ "$1" != record ]; then
		command weft "$@"
		return
	fi
	shift
	[ "$1" != -g ] || shift
	command weft record --light "$@"
}

await() {
	until "$@" >/dev/null 2>&1; do
		sleep 0.05
	done
}

# Usage: expect WHAT PATTERN TEXT
expect() {
	printf '%s\n' "$3" | tr '\n' ' ' | tr -s ' ' | grep -Eq "$2" && return
	echo "FAILED: $1 does not match: $2"
	return 1
}

# Prints it with its command. Steal time is true, but is the hypervisor's doing and no trial's.
first_finding() {
	awk '/^  [0-9]+\. / && !/ Steal time: / { found = 1 } found { print } found && /^ *weft / { exit }' report
}

# Usage: names_first FINDING CAUSE
# The first finding matches one pattern. The first sentence that its command prints matches the other.
names_first() {
	weft report | tee report
	expect 'the first finding' "$1" "$(first_finding)"
	sh -c "$(first_finding | tail -n 1)" | tee why
	expect 'the first cause' "$2" "$(sed '/^That is/,$d' why)"
}

gives_no_alarm() {
	weft report | tee report
	expect 'the verdict' '^Verdict Nothing looks wrong|^ 1. Steal time' "$(grep '^Verdict\|^  1\. ' report)"
	expect 'the findings' '^ $' "$(first_finding)"
}

# Usage: hog CPU
# A neighbour named backup, which outranks whatever shares that CPU.
hog() {
	cp "$(command -v dash)" backup
	nice -n -10 taskset -c "$1" ./backup -c 'while :; do :; done' &
}

# For a client, which would be a victim too if it ran beside its server.
first_cpu() {
	taskset -cp $$ | sed 's/.*: //; s/[,-].*//'
}

last_cpu() {
	taskset -cp $$ | sed 's/.*[ ,-]//'
}

# Usage: start_redis [OPTION...]
# Debian's redis-server is a link to this one file.
start_redis() {
	ln -s "$(command -v redis-check-rdb)" redis-server
	./redis-server --save '' --logfile redis.log "$@" &
	# shellcheck disable=SC2034 # The trials use it.
	server=$!
	await grep -q 'Ready to accept' redis.log
}
