# Sums up lines of "tool nanoseconds events lost bytes", which come sorted by time.

function median(tool,    n) {
	n = runs[tool]
	return (ns[tool, int((n + 1) / 2)] + ns[tool, int(n / 2) + 1]) / 2
}

function added(tool) {
	return median(tool) - median("untraced")
}

function print_row(tool) {
	printf "%-9s %8.0f %8.0f %8.0f", tool, median(tool), ns[tool, 1], ns[tool, runs[tool]]
	if (events[tool])
		printf " %8.0f %11.0f %11.0f %12.1f", added(tool), events[tool] / runs[tool],
			lost[tool] / runs[tool], bytes[tool] / events[tool]
	printf "\n"
}

{
	ns[$1, ++runs[$1]] = $2 / rounds
	events[$1] += $3
	lost[$1] += $4
	bytes[$1] += $5
}

END {
	printf "\n%-9s %35s\n", "", "ns per round trip"
	printf "%-9s %8s %8s %8s %8s %11s %11s %12s\n", "", "median", "min", "max", "added",
		"events/run", "lost/run", "bytes/event"
	print_row("untraced")
	print_row("weft")
	print_row("perf")
	if (added("perf") <= 0) {
		print "\nThe machine is too noisy to compare the two."
		exit 1
	}
	printf "\nweft adds %.2f of the time that perf adds, and lost %d events in all.\n",
		added("weft") / added("perf"), lost["weft"]
}
