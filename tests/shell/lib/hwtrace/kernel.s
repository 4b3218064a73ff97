// An arm64 "kernel": a system call enters at vectors and leaves by its eret.
	.text
	.globl	_text, _stext, _etext
_text:
_stext:
	nop

	.type	vectors, %function
vectors:
	bl	handle_call
	eret
	.size	vectors, . - vectors

	.type	handle_call, %function
handle_call:
	nop
	ret
	.size	handle_call, . - handle_call
_etext:
