# The least that passes for a program of Go 1.20: a real one is too large to mutate well.
	.text
text:
plain:	sub $24, %rsp
	call switch
	add $24, %rsp
	ret
switch:	mov %rsp, %r12
	mov (%rax), %rsp
	call *%rdi
	mov %r12, %rsp
	ret
wrapper:
	call plain
	ret
etext:

	.section .gopclntab, "a"
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 3, 1, 0, names - table, units - table, paths - table, values - table, entries - table
names:	.asciz "main.plain[go.shape.int]"
name2:	.asciz "runtime.nanotime1"
name3:	.asciz "main.inlined"
units:	.long 0
paths:	.asciz "/src/main.go"
values:	.byte 0
heights: .byte 2, 4, 48, 9, 47, 1, 0
flat:	.byte 2, 6, 0
flat2:	.byte 2, 12, 0
files:	.byte 2, 14, 0
lines:	.byte 22, 4, 4, 10, 0
inlined: .byte 0, 4, 4, 5, 1, 4, 1, 1, 0

.macro function start, name, heights, id, flags, tables
	.long \start - text, \name - names, 0, 0, \heights - values, files - values, lines - values
	.long \tables, 0, 1
	.byte \id, \flags, 0, 4
.endm

	.balign 8
entries:
	.long plain - text, first - entries, switch - text, second - entries
	.long wrapper - text, third - entries, etext - text
first:	function plain, names, heights, 0, 0, 3
	.long 0, 0, inlined - values, -1, -1, -1, 0
second:	function switch, name2, flat2, 0, 2, 0
third:	function wrapper, name3, flat, 21, 0, 0
tree:	.long 0, name3 - names, 0, 1
	.long 21, name2 - names, 10, 1

	.section .go.buildinfo, "aw"
	.ascii "\377 Go buildinf:\10\2"
	.zero 16
	.ascii "\6go1.20"

	.section .noptrdata, "aw"
	.balign 8
	.quad table, names, 1, 1, units, 1, 1, paths, 1, 1, values, 1, 1, entries, 1, 1, entries, 1, 1
	.quad 0, text, etext, text, etext
	.zero 16 * 8
	.quad tree

	.section .note.GNU-stack, ""
