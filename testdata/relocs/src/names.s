# Nested, aliased and unsized names, an anonymous gap, and a pointer before its section.
	.text
	.globl __libc_work, work
	.weak work
	.type __libc_work, @function
	.type work, @function
__libc_work:
work:	nop
	nop
inner_label:
	nop
	ret
	.size __libc_work, 4
	.size work, 4
	.fill 4, 1, 0xcc
unsized:
	nop
	nop
	ret

	.data
	.type whole, @object
	.type part, @object
whole:	.quad 0
part:	.quad 0
	.quad 0
	.size whole, 24
	.size part, 8

	.section .pointers, "aw"
	.quad .text + 3, .text + 5, .text + 10, .data + 12, .data + 20, .data - 4
