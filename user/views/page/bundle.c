// SPDX-License-Identifier: GPL-2.0
/*
 * A page that is one file cannot import modules, so each becomes a function that returns its
 * exports. That takes two forms, to which scripts/eslint.config.js holds them:
 *
 *	import { a, b } from "./name.js";	on one line
 *	export { c, d };			as the last statement
 */
#include "views/page/bundle.h"

#include "base/embed.h"

#define MODULE(name) EMBED(page_##name, "user/views/page/script/" #name ".js")

MODULE(dom);
MODULE(format);
MODULE(names);
MODULE(pattern);
MODULE(profile);
MODULE(tree);
MODULE(weights);
MODULE(boxes);
MODULE(search);
MODULE(state);
MODULE(address);
MODULE(model);
MODULE(palette);
MODULE(describe);
MODULE(tooltip);
MODULE(painter);
MODULE(graph);
MODULE(strip);
MODULE(table);
MODULE(calls);
MODULE(threads);
MODULE(controls);
MODULE(main);

/* Each comes after those that it imports. */
static const struct page_module {
	const char *name, *source;
} modules[] = {
	{ "dom", page_dom },	       { "format", page_format },     { "names", page_names },
	{ "pattern", page_pattern },   { "profile", page_profile },   { "tree", page_tree },
	{ "weights", page_weights },   { "boxes", page_boxes },	      { "search", page_search },
	{ "state", page_state },       { "address", page_address },   { "model", page_model },
	{ "palette", page_palette },   { "describe", page_describe }, { "tooltip", page_tooltip },
	{ "painter", page_painter },   { "graph", page_graph },	      { "strip", page_strip },
	{ "table", page_table },       { "calls", page_calls },	      { "threads", page_threads },
	{ "controls", page_controls }, { "main", page_main },
};

static void put_line(struct text *out, const char *line, int length)
{
	static const char import[] = "import ", export[] = "export ", from[] = " from ";
	const char *end = line + length, *middle = memmem(line, length, from, strlen(from));

	if (middle && !strncmp(line, import, strlen(import))) {
		const char *names = line + strlen(import), *file = middle + strlen(from);

		text_printf(out, "const %.*s = modules[%.*s];\n", (int)(middle - names), names,
			    (int)(end - file) - 1, file);
	} else if (!strncmp(line, export, strlen(export))) {
		line += strlen(export);
		text_printf(out, "return %.*s\n", (int)(end - line), line);
	} else {
		text_printf(out, "%.*s\n", length, line);
	}
}

void put_page_script(struct text *out)
{
	text_puts(out, "const modules = {};\n");
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		text_printf(out, "modules[\"./%s.js\"] = (() => {\n", modules[i].name);
		for (const char *line = modules[i].source; *line;) {
			const char *end = strchrnul(line, '\n');

			put_line(out, line, (int)(end - line));
			line = end + !!*end;
		}
		text_puts(out, "})();\n");
	}
}
