#!/bin/sh
# A shared machine's speed drifts by more than some costs. So each round runs every tool once, a
# ratio is taken within each round, and the result is the median of those. Source peers.sh first.
# shellcheck disable=SC2154 # It sets work.

note_recording() {
	build/weft info --json "$work/data" >"$work/info"
	for key in lost events recorder_cpu_ns; do
		json_number $key <"$work/info"
	done | xargs >>"$work/weft.notes"
}

# Prints the median of the numbers that it reads, their range, and an interval that holds the true
# median with 95% confidence, whatever their distribution. That takes six numbers or more.
summarize() {
	sort -g | awk '{ value[NR] = $1 } END {
		rank = int((NR + 1) / 2 - 0.98 * sqrt(NR))
		rank = rank < 1 ? 1 : rank
		print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2, value[1], value[NR],
			value[rank], value[NR + 1 - rank]
	}'
}

# Usage: measure ROUNDS TITLE DIVISOR 'TOOL...' COMMAND...
measure() {
	rounds=$1 title=$2 divisor=$3 tools=$4
	shift 4
	case "${BEFORE:+ $tools }" in
	*" weft "*) tools="$tools before" ;;
	esac
	printf '\n%-58s %10s %10s %10s\n' "$title ($rounds rounds)" median min max
	: >"$work/weft.notes"
	: >"$work/perf.notes"
	for round in $(seq "$rounds"); do
		for tool in $(echo "$tools" | xargs shuf -e); do
			if ! "tool_$tool" "$@" >"$work/out.json" 2>"$work/err"; then
				cat "$work/err" >&2
				exit 1
			fi
			echo "$round $tool $(json_number elapsed_ns <"$work/out.json")"
			rm -rf "$work/data" "$work/data.old"
		done
	done >"$work/all"
	# py-spy may end the command before it has told its time. No other tool has an excuse.
	awk 'NF < 3 && $2 != "py_spy" { print $2 " gave no time" >"/dev/stderr"; exit 1 }' "$work/all" || exit
	awk 'NR == FNR { if (NF < 3) void[$1]; next } !($1 in void)' "$work/all" "$work/all" >"$work/times"
	awk 'NF < 3 { print "  round " $1 " is left out: " $2 " gave no time" }' "$work/all"
	for tool in $tools; do
		awk -v tool="$tool" -v by="$divisor" '$2 == tool { print $3 / by }' "$work/times" | summarize |
			awk -v tool="$tool" '{ printf "  %-56s %10.1f %10.1f %10.1f\n", tool, $1, $2, $3 }'
	done
	awk '{ lost += $1; events += $2; ns += $3 } END {
		if (NR)
			printf "  weft lost %d events in all, and its recorder took %.0f ns for each of the rest\n",
				lost, ns / events
	}' "$work/weft.notes"
	awk '{ lossy += $1 > 0 } END { if (NR) print "  perf lost events in " lossy " of " NR " runs" }' \
		"$work/perf.notes"
	[ "${tools##* }" != before ] ||
		ratio "weft adds, of what the other build adds" 'added("weft") / added("before")' 1.1
}

# Usage: ratio TEXT FORMULA [LIMIT]. In the formula, t["TOOL"] is a time in one round, and
# added("TOOL") what that is above the untraced one.
ratio() {
	awk 'function added(tool) { return t[tool] - t["untraced"] }
		function result() { print '"$2"' }
		$1 != round && NR > 1 { result() }
		{ round = $1; t[$2] = $3 }
		END { result() }' "$work/times" | summarize | awk -v text="$1" -v limit="${3-}" '{
		printf "  %-56s %10.3f  (95%%: %.3f to %.3f)", text, $1, $4, $5
		verdict = $5 <= limit ? "reaches" : $4 > limit ? "MISSES" : "cannot be told from"
		print limit == "" ? "" : "  " verdict " " limit
	}'
}
