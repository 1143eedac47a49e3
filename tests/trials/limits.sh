#!/bin/sh
# Limits of cgroups and of the kernel. These run in a guest.
# shellcheck disable=SC2154 # start_redis sets server.

GROUPS_ROOT=/sys/fs/cgroup

# Usage: make_pod NAME
# The limit goes on $pod, and the program into $pod/app.
make_pod() {
	pod=$GROUPS_ROOT/$1
	echo '+cpu +memory +io' >$GROUPS_ROOT/cgroup.subtree_control
	mkdir -p "$pod/app"
	echo '+cpu +memory +io' >"$pod/cgroup.subtree_control"
	trap 'echo 1 >$pod/cgroup.kill' EXIT
}

start_redis_in_pod() {
	make_pod "$1"
	shift
	start_redis "$@"
	echo "$server" >"$pod/app/cgroup.procs"
}

# Usage: load SECONDS OPTION...
load() {
	seconds=$1
	shift
	echo "timeout $seconds redis-benchmark -q -l -c 2 $* >/dev/null || true"
}

# Sets disk to its numbers.
mount_disk() {
	disk=$(cat /sys/block/nvme0n1/dev)
	mke2fs -q /dev/nvme0n1 65536
	mkdir data
	mount -t ext4 /dev/nvme0n1 data
	trap 'echo "$disk wbps=max wiops=max" >$pod/io.max; umount data' EXIT
}

# Usage: record_sqlite SQL
record_sqlite() {
	weft record -- sh -c "echo \$\$ >$pod/app/cgroup.procs; exec sqlite3 data/shop.db '$1'"
}

trial_redis_cpu_quota_of_an_ancestor() {
	start_redis_in_pod quota
	echo '10000 100000' >"$pod/cpu.max"
	weft record -p "$server" -- sh -c "$(load 2 -t set -P 50)"
	names_first 'Throttled: redis-server .* cgroup /quota\.' 'throttled by the CPU quota .* /quota\.'
}

trial_redis_frozen() {
	start_redis_in_pod paused
	weft record -p "$server" -- sh -c "
		$(load 3 -t ping) &
		sleep 0.7; echo 1 >$pod/cgroup.freeze; sleep 1.5; echo 0 >$pod/cgroup.freeze; wait"
	names_first 'Frozen: redis-server .* cgroup /paused\.' 'was frozen with the cgroup /paused\.'
}

trial_redis_over_memory_high() {
	start_redis_in_pod tight
	echo 4M >"$pod/memory.high"
	weft record -p "$server" -- sh -c "$(load 3 -t set -r 100000 -d 50000)"
	names_first 'Memory reclaim: redis-server .* cgroup /tight\.' 'reclaim.* cgroup /tight'
}

trial_redis_killed_for_memory() {
	start_redis_in_pod small
	echo 8M >"$pod/memory.max"
	weft record -p "$server" -- sh -c "$(load 20 -t set -r 100000 -d 200000); sleep 0.5"
	names_first 'OOM kill: redis-server .* cgroup /small/app\.' '^redis-server .* was killed for want of memory'
}

# Another program appends large blocks to the server's log, and holds its inode meanwhile.
trial_redis_waits_for_its_logs_inode() {
	start_redis_in_pod logs --loglevel verbose
	taskset -p 1 "$server"
	renice -n -10 -p "$server"
	weft record -p "$server" -- sh -c "
		$(load 3 -t ping -k 0) &
		taskset 1 dd if=/dev/zero bs=64M count=3 >>redis.log; wait"
	rm redis.log
	# A light recording cannot tell whether dd was in the kernel all that time.
	doing=${LIGHT:+ran on a CPU, while redis-server waited for it to release}
	names_first 'Contended kernel lock: redis-server .* i_rwsem\(redis.log\)' \
		"^dd .* ${doing:-held} the kernel lock i_rwsem\\(redis.log\\)"
}

trial_sqlite_io_limit() {
	make_pod iops
	mount_disk
	echo "$disk wiops=10" >"$pod/io.max"
	record_sqlite 'create table orders(id); insert into orders values(1)'
	names_first 'I/O limit: sqlite3 .* cgroup /iops\.' 'I/O limit .* cgroup /iops'
}

trial_sqlite_dirty_pages() {
	make_pod bulk
	mount_disk
	echo $((1 << 20)) >/proc/sys/vm/dirty_bytes
	echo "$disk wbps=$((4 << 20))" >"$pod/io.max"
	record_sqlite 'pragma synchronous = off; create table blobs as select zeroblob(12000000)'
	echo 20 >/proc/sys/vm/dirty_ratio
	names_first 'Too many dirty pages: sqlite3' 'paused for having too many dirty pages'
}
