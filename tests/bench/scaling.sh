#!/bin/sh
# What the benchmarks of growth share. They source this first, from the top of the tree, and keep
# their files in $work. A case is a function that takes a size, prepares what it needs, and gives
# the one command that counts to "measure":
#
#	report_of() {
#		build/tests/bench/generate "$work/weft.data" "$1" 100
#		measure build/weft report "$work/weft.data"
#	}
#	expect_linear 'report, by events' 100000 report_of
#
# A fixed cost hides growth, so choose a size at which the larger run is mostly the work in question.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# Usage: measure [-o FILE] COMMAND...
# Runs the command, with its standard output in $work/stdout, and returns its status. With -o, the
# size of FILE afterwards is measured too; that may be $work/stdout.
measure() {
	measured_output=
	if [ "$1" = -o ]; then
		measured_output=$2
		shift 2
	fi
	/usr/bin/time -f '%U %S %M' -o "$work/usage" "$@" >"$work/stdout" || return
	measured_bytes=0
	if [ -n "$measured_output" ]; then
		measured_bytes=$(wc -c <"$measured_output") || return
	fi
	echo "$(cat "$work/usage") $measured_bytes" >>"$work/measurements"
}

# Usage: expect_growth TIME_LIMIT SPACE_LIMIT LABEL SIZE CASE [ARGUMENT...]
# Calls the case with SIZE and then with ten times SIZE, each followed by the arguments. Prints how
# CPU time, peak memory and output grew, and fails if one grew by more than its limit.
expect_growth() {
	growth_time_limit=$1 growth_space_limit=$2 growth_label=$3 growth_size=$4 growth_case=$5
	shift 5
	: >"$work/measurements"
	"$growth_case" "$growth_size" "$@"
	"$growth_case" $((growth_size * 10)) "$@"
	awk -v label="$growth_label" -v size="$growth_size" -v time_limit="$growth_time_limit" \
		-v space_limit="$growth_space_limit" '
	function growth(what, unit, small, large, least, limit,    ratio) {
		ratio = large / (small > least ? small : least)
		printf "  %-7s %9.2f %-2s %9.2f %-2s %6.1f times%s\n", what, small, unit, large, unit,
			ratio, (ratio > limit ? ", over the limit of " limit : "")
		failed += ratio > limit
	}
	{ seconds[NR] = $1 + $2; memory[NR] = $3 * 1024 / 1e6; output[NR] = $4 / 1e6 }
	END {
		if (NR != 2) {
			print label ": a measured command failed, or the case did not measure just one"
			exit 1
		}
		printf "%s: %d and %d\n", label, size, size * 10
		# User and system time are each rounded down to a hundredth of a second.
		growth("CPU", "s", seconds[1], seconds[2], 0.02, time_limit)
		growth("memory", "MB", memory[1], memory[2], 0, space_limit)
		if (output[2])
			growth("output", "MB", output[1], output[2], 1e-6, space_limit)
		exit failed > 0
	}' "$work/measurements"
}

# Usage: expect_linear LABEL SIZE CASE [ARGUMENT...]
# Linear is 10 times, and quadratic 100. The limits leave room for sorting, for caches that the
# larger run outgrows, and for arrays that double.
expect_linear() {
	expect_growth 25 20 "$@"
}

# Usage: expect_flat LABEL SIZE CASE [ARGUMENT...]
# The time may be linear, but memory and output stay as they are.
expect_flat() {
	expect_growth 25 1.25 "$@"
}
