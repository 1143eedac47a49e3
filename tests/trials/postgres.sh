#!/bin/sh

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

start_postgres() {
	export PGHOST="$PWD" PGUSER=shop PGDATABASE=postgres
	[ -d "$TMPDIR/cluster" ] || {
		as_nobody initdb -A trust -U shop --no-sync -D cluster >/dev/null
		cp -a cluster "$TMPDIR/cluster"
	}
	[ -d cluster ] || cp -a "$TMPDIR/cluster" .
	as_nobody postgres -D cluster -k "$PWD" -c fsync=off -c jit=off "$@" 2>postgres.log &
	await pg_isready
	server=$(head -n 1 cluster/postmaster.pid)
	psql -qc 'create table stock as select generate_series(1, 100) id, 0 sold'
	echo 'update stock set sold = sold + 1 where id = 1' >sell.sql
}

# Usage: hold_row SECONDS
hold_row() {
	echo "psql -qc 'begin; update stock set sold = 0 where id = 1; select pg_sleep($1); commit'"
}

trial_postgres_row_lock() {
	start_postgres
	weft record -p "$server" -- sh -c "
		pgbench -n -f sell.sql -R 200 -T 2 &
		sleep 0.5; $(hold_row 0.8); wait"
	names_first 'Contended lock.*: postgres: shop postgres .* lost [78]' \
		'^postgres: shop postgres .* waited for a timer .*while postgres: shop'
}

# The waiter wakes up by itself half way, to look for a deadlock. Its session has no other statement.
trial_postgres_lock_past_the_deadlock_timeout() {
	start_postgres -c deadlock_timeout=300ms -c log_lock_waits=on
	weft record -g -p "$server" -- sh -c "$(hold_row 1.2) & sleep 0.4; psql -qf sell.sql; wait"
	names_first 'Contended lock: postgres: shop postgres .* to 1 wait' \
		'^postgres: shop postgres .* waited for a timer .*while postgres: shop.*inferred'
}

trial_postgres_slow_statement() {
	start_postgres
	{
		yes 'select 1 \; select pg_sleep(0); \! true' | head -n 40
		echo 'select count(*) from generate_series(1, 300000) a, generate_series(1, 20) b;'
		echo 'select 1;'
	} >session.sql
	weft record -p "$server" -- psql -qf session.sql -o /dev/null
	names_first 'Stall: postgres: shop postgres .*mostly running' '^postgres: shop .* ran on a CPU'
}

trial_postgres_healthy() {
	start_postgres
	echo 'select sold from stock where id = 7' >look.sql
	weft record -p "$server" -- pgbench -n -f look.sql -c 2 -R 200 -T 2
	gives_no_alarm
}
