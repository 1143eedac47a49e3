# Sums the suites that run-tests ran, and fails if a test did. A suite that breaks off counts as a
# failed test. With ci=true so does a live or VM test that is skipped for anything but hardware.

function fail(what) {
	print "FAILED " suite ": " what
	failed++
	suite_failed = 1
}

/^# Suite [^ ]+$/ { suite = $3; planned = -1; seen = suite_failed = 0 }
/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0 }
/^(not )?ok / { seen++ }
/^not ok / { fail($4) }
/^ok / && !/ # SKIP / { passed++ }
/^ok .* # SKIP / {
	if (ci == "true" && suite ~ /^(live|vm-)/ && !/ # SKIP needs hardware/)
		fail(substr($0, index($0, " " $3) + 1) " (not allowed in CI)")
	else
		skipped++
}
/# Suite [^ ]+ ended with status / {
	status = $(NF - 3)
	if (seen != planned || (status != 0 && status != 4 && !suite_failed))
		fail("broke off after " seen " tests, with status " status)
}

END {
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	exit failed > 0
}
