#!/bin/sh

# shellcheck source=tests/trials/postgres.sh
. "$(dirname "$0")/postgres.sh"

# A statement that fails has no query__done, and its session then idles for longer than any runs.
trial_probes_slowest_query_shows_its_sql() {
	start_postgres
	{
		yes 'select sold from stock where id = 7;' | head -n 40
		echo 'select 1 / sold from stock;'
		printf '%s\n' '\! sleep 1.5'
		echo "select pg_sleep(0.4), 'the slow one';"
		echo 'select 2 / sold from stock;'
		printf '%s\n' '\! sleep 1'
	} >session.sql
	weft record --usdt 'postgres:postgresql:query__*:str' -p "$server" -- \
		psql -qf session.sql -o /dev/null
	weft why --slowest 1 --function query | tee why
	expect 'the slowest span' \
		"waited for a timer.* 4[0-9.]+ ?ms .*arguments: select pg_sleep\(0.4\), 'the slow one';" \
		"$(cat why)"
	weft calls --function query --json | tee calls
	expect 'the sums' '"calls": ?43,"total_ns": ?[4-9][0-9]{8},.*"no_return": ?2,' "$(cat calls)"
}
