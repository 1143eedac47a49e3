# Sums the suites that run-tests ran, and fails if a test did. A suite that breaks off counts as a
# failed test. With ci=true so does a test that is skipped for anything but hardware. Every other
# skip is listed with its reason. A failed test is listed with the checks that it failed, since the
# end of a long log may be all that its reader gets.

function fail(what) {
	print "FAILED " suite ": " what
	failed++
	suite_failed = 1
}

/^# Suite [^ ]+$/ { suite = $3; planned = -1; seen = suite_failed = 0 }
/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0 }
/^(not )?ok / { seen++ }
/^# [^ ]+\.(c|py):[0-9]+: / { checks = checks "    " substr($0, 3) "\n" }
/^not ok / { fail($4); printf "%s", checks }
/^(not )?ok / { checks = "" }
/^ok / && !/ # SKIP / { passed++ }
/^ok .* # SKIP / {
	skip = substr($0, index($0, " " $3) + 1)
	if (ci == "true" && !/ # SKIP needs hardware/) {
		fail(skip " (not allowed in CI)")
	} else {
		sub(/ # SKIP/, ":", skip)
		print "SKIPPED " suite ": " skip
		skipped++
	}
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
