# shellcheck shell=sh disable=SC2034,SC2154
# What tests/vm/run does for an arm64 guest, which has Debian's /usr and /etc on a disk.

qemu=qemu-system-aarch64 built=build/arm64 static=build/static-arm64
modules="$modules ext4 virtio_blk virtio_pci"

# The last of these signs return addresses, which is slow under emulation.
case $kernel in
arm64-6.1) cpu=cortex-a72 ;;
arm64-newest) cpu=neoverse-n1 ;;
*) cpu=max,pauth-impdef=on,sve=off,sme=off ;;
esac
debian=$("$top/tests/vm/root" "$suite")

machine="-M virt,gic-version=3 -cpu $cpu -serial file:$work/console
	-chardev stdio,id=output -device pci-serial,chardev=output,addr=4
	-drive id=debian,file=$debian/root.ext4,format=raw,if=none,snapshot=on
	-device virtio-blk-pci,drive=debian,addr=5"
arguments="console=ttyAMA0 output=ttyS0"

note_libraries() {
	readelf -d "$1" 2>/dev/null | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' >>"$work/libraries"
}

# The loader looks in /lib last, so the libraries of the build serve where Debian has none.
add_programs() {
	add_file "$debian/files/usr/bin/busybox" bin
	for name in ld-linux-aarch64.so.1 aarch64-linux-gnu/libc.so.6 aarch64-linux-gnu/libresolv.so.2; do
		add_file "$debian/files/usr/lib/$name" "usr/lib/$(dirname $name)"
	done
	for name in aarch64-linux-gnu aarch64-linux-musl ld-linux-aarch64.so.1 ld-musl-aarch64.so.1; do
		ln -s "../usr/lib/$name" "$root/lib/"
	done
	mkdir -p "$root/usr/local/bin"
	ln -s /usr/bin/redis-check-rdb "$root/usr/local/bin/"
	for _ in 1 2 3; do
		sort -u "$work/libraries" | while read -r name; do
			[ -e "$debian/files/usr/lib/aarch64-linux-gnu/$name" ] ||
				add_file "$top/build/cross-arm64/sysroot/usr/lib/aarch64-linux-gnu/$name" lib
		done
	done
	# The tests know their sources by this machine's path.
	cp -R "$top/tests" "$root/weft/"
	mkdir -p "$root/$(dirname "$top")"
	ln -s /weft "$root/$top"
}
