# shellcheck shell=sh disable=SC2034,SC2154
# What tests/vm/run does for an x86-64 guest, which takes its programs from this machine.

qemu=qemu-system-x86_64 built=build static=build/static
machine="-cpu qemu64 -serial file:$work/console -serial stdio"

# On a busy host the guest can measure its TSC wrongly, and then its clock runs many times too fast.
# So it is told the rate: that of the host's TSC, which is half the BogoMIPS, or 1 GHz with -i.
tsc_khz=$(awk '$1 == "bogomips" { printf "%d", $3 * 500; exit }' /proc/cpuinfo)
[ -z "$icount" ] || tsc_khz=1000000
arguments="console=ttyS0 tsc=reliable tsc_early_khz=$tsc_khz output=ttyS1"
if [ -n "$system" ]; then
	modules="$modules crc32c_generic ext4 virtio_blk virtio_pci"
	machine="$machine -drive id=system,file=$system,format=raw,if=none,snapshot=on
		-device virtio-blk-pci,drive=system,addr=5"
	arguments="$arguments system=/dev/vda systemd.mask=getty.target"
fi

note_libraries() {
	ldd "$1" 2>/dev/null | grep -o '/[^ ]*' >>"$work/libraries" || true
}

add_programs() {
	add_file "$(command -v busybox)" bin
	for name in crun redis-check-rdb redis-benchmark; do
		! command -v $name >/dev/null || add_file "$(command -v $name)" usr/local/bin
	done
	# Just enough of Python to start.
	add_file /usr/bin/python3 usr/bin
	cp --parents -t "$root" /usr/lib/python3.*/os.py \
		/usr/lib/python3.*/encodings/__init__.py /usr/lib/python3.*/encodings/aliases.py \
		/usr/lib/python3.*/encodings/utf_8.py
	# pthread_exit() loads libgcc_s, and ldd cannot know.
	ldconfig -p | awk '/libgcc_s\.so.*x86-64/ { print $NF }' >>"$work/libraries"
	sort -u "$work/libraries" | xargs cp -L --parents -t "$root"
}
