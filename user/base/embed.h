/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_EMBED_H
#define PERFX_BASE_EMBED_H

/* Declares a file's text as a string. rules.mk must make the object depend on that file. */
#define EMBED(symbol, path)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern __attribute__((__visibility__("hidden"))) const char symbol[]

#endif
