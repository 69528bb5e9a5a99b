/* SPDX-License-Identifier: GPL-2.0 */
/* Frames of each arm64 kind, for stacks that a test lays out by hand. It is never run. */

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.text
	function _start
	.cfi_startproc
	.cfi_undefined x30
	bl	signed_frame
	nop
	.cfi_endproc

	/* Its return address is signed, and its frame is found from the frame pointer. */
	function signed_frame
	.cfi_startproc
	hint	#25
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	.cfi_def_cfa x29, 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	bl	plain_frame
	nop
	.cfi_endproc

	function plain_frame
	.cfi_startproc
	str	x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x30, -32
	bl	leaf
	nop
	.cfi_endproc

	function leaf
	.cfi_startproc
	nop
	ret
	.cfi_endproc

	/* As in the kernel's vdso, which has no unwind data for it. */
	function sigreturn
	nop
	mov	x8, #139
	svc	#0
