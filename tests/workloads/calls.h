/* The functions of calls.c that are written in assembly, for each architecture. */
#ifndef WEFT_TESTS_CALLS_H
#define WEFT_TESTS_CALLS_H

#include "assembly.h"

/* clang-format off */
#ifdef __aarch64__

/* Each tail-calls t_target if its condition holds of its arguments. */
#define CONDITIONS(EACH) \
	EACH(eq, "b.eq") EACH(ne, "b.ne") EACH(hs, "b.hs") EACH(mi, "b.mi") EACH(vs, "b.vs") \
	EACH(hi, "b.hi") EACH(ls, "b.ls") EACH(ge, "b.ge") EACH(lt, "b.lt") EACH(gt, "b.gt") \
	EACH(z, "cbz x2,") EACH(nz, "cbnz x2,") EACH(wz, "lsl x2, x2, #31; cbz w2,") \
	EACH(bz, "tbz x2, #2,") EACH(bnz, "tbnz x2, #63,") EACH(le, "b.le")
#define JUMP_IF(condition, jump) \
	FUNCTION(t_j##condition, "subs x2, x0, x1; " jump " t_target; mov w0, #0; ret")

__asm__(".pushsection .text\n"
	FUNCTION(t_target, "bti c; mov w0, #1; ret")
	FUNCTION(t_tail, "b t_target")
	FUNCTION(t_by_register, "mov x16, x0; br x16")
	FUNCTION(t_by_table, "add x0, x0, #8; ldr x16, [x0, x1, lsl #3]; br x16")
	FUNCTION(t_loop, "subs x0, x0, #1; b.ne t_loop; ret")
	FUNCTION(t_locked, "1: prfm pstl1strm, [x0]; ldxr x1, [x0]; add x1, x1, #1; "
			   "stxr w2, x1, [x0]; cbnz w2, 1b; ret")
	FUNCTION(t_has_data, "adr x0, 1f; ldrb w0, [x0]; ret; 1: .word 0xd65f03c3")
	FUNCTION(t_overlaps, "mov x0, sp; ldxr x1, [x0]; cbz x0, t_target; clrex; mov w0, #0; ret")
	".popsection");

#else

#define CONDITIONS(EACH) \
	EACH(o) EACH(no) EACH(b) EACH(ae) EACH(e) EACH(ne) EACH(be) EACH(a) \
	EACH(s) EACH(ns) EACH(p) EACH(np) EACH(l) EACH(ge) EACH(le) EACH(g)
#define JUMP_IF(condition) \
	FUNCTION(t_j##condition, "cmp %rsi, %rdi; j" #condition " t_target; xor %eax, %eax; ret")

__asm__(".pushsection .text\n"
	FUNCTION(t_target, "mov $1, %eax; ret")
	FUNCTION(t_tail, "jmp t_target")
	FUNCTION(t_by_register, "jmp *%rdi")
	FUNCTION(t_by_table, "jmp *8(%rdi, %rsi, 8)")
	FUNCTION(t_loop, "dec %rdi; jnz t_loop; ret")
	FUNCTION(t_locked, "lock incq (%rdi); ret")
	FUNCTION(t_has_data, "movzbl 1f(%rip), %eax; ret; 1: .byte 0xc3")
	FUNCTION(t_overlaps, "jmp 1f + 1; 1: .byte 0xb8, 0x31, 0xc0, 0x90, 0xc3; ret")
	".popsection");

#endif

__asm__(".pushsection .text\n"
	FUNCTION(t_only_ret, "ret")
	".globl t_only_ret_alias\n.set t_only_ret_alias, t_only_ret\n"
	".globl t_no_size\nt_no_size: ret\n"
	CONDITIONS(JUMP_IF)
	".popsection");
/* clang-format on */

#endif
