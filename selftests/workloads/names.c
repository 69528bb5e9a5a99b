// SPDX-License-Identifier: GPL-2.0
/* Symbols of every kind that a reader has to choose between or give a size to. It is never run. */
#include <stdio.h>
#include <stdlib.h>

#define noinline     __attribute__((__noinline__))
#define same_as(one) __attribute__((__alias__(#one)))

#ifndef SALT
#define SALT 3
#endif

static inline __attribute__((__always_inline__)) int folded(int n)
{
	return puts("folded") + n * SALT;
}

static noinline int private_step(int n)
{
	return folded(n) + abs(n);
}

noinline int __public_step(int n)
{
	return private_step(n) + printf("%d", n);
}

int public_step(int n) same_as(__public_step);
int step(int n) same_as(__public_step);
int weak_though_longest_step(int n) __attribute__((__weak__)) same_as(__public_step);

static int (*choose(void))(int)
{
	return private_step;
}

int chosen(int n) __attribute__((__ifunc__("choose")));

asm(".text\n"
    ".globl unsized, unsized_twin\n"
    "unsized: unsized_twin: .skip 24\n"
    "label: .skip 8\n"
    ".hidden hidden_label\n"
    "hidden_label: .skip 8\n"
    ".type short_one, %function\n"
    "short_one: .skip 8\n"
    ".size short_one, 8\n"
    ".skip 24\n");

/* Taking its address gives free() a stub of another kind. */
void (*release)(void *memory);

int main(int argc, char **argv)
{
	release = free;
	free(argv[argc]);
	return chosen(argc) + step(argc);
}
