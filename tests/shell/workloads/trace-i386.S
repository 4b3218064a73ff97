/* A 32-bit program that needs no 32-bit library. Its numbers 5, 6, 162 and 1 mean other calls to a 64-bit task. */
	.globl _start
_start:
	mov $5, %eax
	mov $path, %ebx
	mov $2, %ecx
	int $0x80
	mov %eax, %ebx
	mov $6, %eax
	int $0x80
	mov $162, %eax
	mov $moment, %ebx
	xor %ecx, %ecx
	int $0x80
	mov $1, %eax
	mov $0, %ebx
	int $0x80
	.data
path:	.asciz "/dev/null"
moment:	.long 0, 1500
