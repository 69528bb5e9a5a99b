// SPDX-License-Identifier: GPL-2.0
#include "symbols/demangle.h"

#include <ctype.h>

#include "base/text.h"

#define OCAML_PREFIX	"caml"
#define OCAML_SEPARATOR "__"
#define HEX_DIGITS	"0123456789abcdefABCDEF"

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

/* One component of an OCaml path, in which "$3e" stands for that byte. */
static void put_ocaml_component(struct text *out, const char *at, const char *end)
{
	const char *mark;

	while ((mark = memchr(at, '$', end - at))) {
		char digits[3] = {};
		char byte = 0;

		memcpy(digits, mark + 1, min_t(size_t, end - mark - 1, 2));
		if (strspn(digits, HEX_DIGITS) == 2)
			byte = (char)strtol(digits, NULL, 16);
		text_put(out, at, mark - at);
		text_putc(out, byte ?: '$');
		at = mark + (byte ? sizeof(digits) : 1);
	}
	text_put(out, at, end - at);
}

/* ocamlopt writes List.map as "camlList__map", with a serial number after it. */
static char *demangle_ocaml(const char *name)
{
	const char *component = name + strlen(OCAML_PREFIX), *end;
	struct text out = {};

	while ((end = strstr(component, OCAML_SEPARATOR))) {
		put_ocaml_component(&out, component, end);
		text_putc(&out, '.');
		component = end + strlen(OCAML_SEPARATOR);
	}
	put_ocaml_component(&out, component, strchr(component, '\0'));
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
	if (is_cxx(name) || starts_with(name, "_R"))
		return demangle_cxx(name);
	if (is_ocaml(name))
		return demangle_ocaml(name);
	return is_java(name) ? demangle_java(name) : NULL;
}
