#!/bin/sh
# The flat profile against perf's, of one run of a real program.

# Each of perf's top ten is within four standard deviations of what two samplers may differ by.
trial_flat_profile_agrees_with_perf() {
	find /usr/share/perl/ -follow -name '*.pm' -size +20k | sort | head -n 60 | xargs cat >big.pod
	weft record -g -F 3001 -- perf record -q -e cpu-clock -F 2999 -o perf.data -- \
		pod2text --errors=none big.pod text
	perf report -i perf.data --stdio -q -n --comm pod2text --sort sym -t '|' 2>/dev/null >perf.txt
	weft stacks --flat --on-cpu --comm pod2text --csv >weft.csv
	awk -F '[|,]' '
		NR == FNR && NF == 3 {
			all += $2
			sub(/^ *\[.\] /, "", $3)
			sub(/ *$/, "", $3)
			if (top < 10 && $3 !~ /^0x/) {
				names[++top] = $3
				samples[$3] = $2
			}
		}
		NR != FNR && FNR > 1 { own[$8] += $6; own_all += $6 }
		END {
			for (i = 1; i <= top; i++) {
				theirs = samples[names[i]] / all
				ours = own[names[i]] / own_all
				wrong += (ours - theirs) ^ 2 > 16 * theirs * (1 / all + 1 / own_all)
				printf "%5.1f%% %5.1f%% %s\n", 100 * theirs, 100 * ours, names[i]
			}
			exit wrong || top < 10 || all < 2000
		}' perf.txt weft.csv
}
