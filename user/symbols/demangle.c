// SPDX-License-Identifier: GPL-2.0
#include "symbols/demangle.h"

#include <ctype.h>
/* libiberty declares its own basename() and xmemdup(). */
#define HAVE_DECL_BASENAME 1
#define xmemdup		   libiberty_xmemdup
#include <libiberty/demangle.h>
#undef xmemdup

#include "base/text.h"

#define RUST_HASH_MARK	 "::h"
#define RUST_HASH_DIGITS 16
#define OCAML_PREFIX	 "caml"

static bool is_cxx(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_GLOBAL_");
}

static bool is_ocaml(const char *name)
{
	return starts_with(name, OCAML_PREFIX) && isupper((u8)name[strlen(OCAML_PREFIX)]);
}

static bool is_java(const char *name)
{
	return name[0] == 'L' && strchr(name, ')');
}

bool may_be_mangled(const char *name)
{
	return is_cxx(name) || starts_with(name, "_R") || is_ocaml(name) || is_java(name);
}

static char *take_string(struct text *text)
{
	text_putc(text, '\0');
	return text->v;
}

/* The length of a legacy Rust path without the hash that ends it, or 0 if there is no hash. */
static size_t rust_path_length(const char *name)
{
	size_t tail = strlen(RUST_HASH_MARK) + RUST_HASH_DIGITS, len = strlen(name);
	const char *digits;
	u32 seen = 0;

	if (len <= tail || !starts_with(name + len - tail, RUST_HASH_MARK))
		return 0;
	digits = name + len - RUST_HASH_DIGITS;
	if (strspn(digits, "0123456789abcdef") != RUST_HASH_DIGITS)
		return 0;
	for (; *digits; digits++)
		seen |= 1U << (isdigit((u8)*digits) ? *digits - '0' : *digits - 'a' + 10);
	/* With very few different digits, or all of them, it is someone's choice and not a hash. */
	return __builtin_popcount(seen) >= 5 && seen != UINT16_MAX ? len - tail : 0;
}

/* Appends the character that the escape at @at stands for; returns the escape's length, or 0. */
static size_t put_rust_escape(struct text *out, const char *at)
{
	static const char *const escapes[] = {
		",$C$",	 "@$SP$",  "*$BP$",  "&$RF$",  "<$LT$",	 ">$GT$",  "($LP$",
		")$RP$", " $u20$", "'$u27$", "[$u5b$", "]$u5d$", "~$u7e$",
	};

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (starts_with(at, escapes[i] + 1)) {
			text_putc(out, escapes[i][0]);
			return strlen(escapes[i] + 1);
		}
	}
	return 0;
}

/*
 * Legacy Rust names are C++ names with escapes inside. The set of escapes is perf's, so a name with
 * any other one keeps its C++ form, hash included, as it does there.
 */
static char *unescape_rust(const char *name)
{
	const char *end = name + rust_path_length(name), *at = name;
	struct text out = {};

	while (at < end) {
		size_t used = 1;

		if (*at == '$') {
			used = put_rust_escape(&out, at);
		} else if (*at == '.' && !starts_with(at, "...")) {
			used = at[1] == '.' ? 2 : 1;
			text_puts(&out, used == 2 ? "::" : "-");
		} else if (isalnum((u8)*at) || *at == '_' || *at == ':') {
			/* A component cannot start with an escape, so rustc pads it. */
			if (!starts_with(at, "_$") || (at != name && at[-1] != ':'))
				text_putc(&out, *at);
		} else {
			used = 0;
		}
		if (!used) {
			text_free(&out);
			return NULL;
		}
		at += used;
	}
	return at == name ? NULL : take_string(&out);
}

static char *demangle_cxx(const char *name)
{
	char *plain = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_TYPES);
	char *rust = plain ? unescape_rust(plain) : NULL;

	if (!rust)
		return plain;
	free(plain);
	return rust;
}

static char *demangle_ocaml(const char *name)
{
	struct text out = {};

	for (const char *at = name + strlen(OCAML_PREFIX); *at; at++) {
		if (starts_with(at, "__")) {
			text_putc(&out, '.');
			at++;
		} else if (*at == '$' && isxdigit((u8)at[1]) && isxdigit((u8)at[2])) {
			const char digits[] = { at[1], at[2], '\0' };

			text_putc(&out, (char)strtol(digits, NULL, 16));
			at += 2;
		} else {
			text_putc(&out, *at);
		}
	}
	return take_string(&out);
}

/* Appends the JVM type descriptor at @at, and returns what follows it, or NULL. */
static const char *put_java_type(struct text *out, const char *at)
{
	static const char codes[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",	 "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = strspn(at, "[");

	at += dimensions;
	if (*at == 'L' && strchr(at, ';')) {
		for (at++; *at != ';'; at++)
			text_putc(out, *at == '/' ? '.' : *at);
	} else if (*at && strchr(codes, *at)) {
		text_puts(out, names[strchr(codes, *at) - codes]);
	} else {
		return NULL;
	}
	while (dimensions--)
		text_puts(out, "[]");
	return at + 1;
}

/* "Lpackage/Class;method(ARGUMENTS)RESULT", as perf's JVMTI agent names compiled methods. */
static char *demangle_java(const char *name)
{
	struct text out = {};
	const char *method = put_java_type(&out, name);
	const char *first = method ? strchr(method, '(') : NULL, *at = NULL;

	if (first) {
		first++;
		if (isalpha((u8)*method))
			text_putc(&out, '.');
		text_put(&out, method, first - method);
		for (at = first; at && *at != ')'; at = put_java_type(&out, at))
			text_puts(&out, at == first ? "" : ", ");
	}
	if (!at) {
		text_free(&out);
		return NULL;
	}
	text_putc(&out, ')');
	return take_string(&out);
}

char *demangle(const char *name)
{
	if (is_cxx(name))
		return demangle_cxx(name);
	if (starts_with(name, "_R"))
		return rust_demangle(name, DMGL_NO_OPTS);
	if (is_ocaml(name))
		return demangle_ocaml(name);
	return is_java(name) ? demangle_java(name) : NULL;
}
