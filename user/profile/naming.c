// SPDX-License-Identifier: GPL-2.0
#include "profile/naming.h"

#define DEFAULT_PARENT "^sys_|^do_page_fault"

const char *naming_share(struct naming *naming, const char *string)
{
	const char *copy = string ? table_get(&naming->shared, (uintptr_t)string) : NULL;

	if (string && !copy) {
		copy = intern_string(&naming->profile->names, string);
		table_put(&naming->shared, (uintptr_t)string, (void *)copy);
	}
	return copy;
}

static const char *srcline_of(struct naming *naming, const struct place *place, unsigned int flags)
{
	if (!place->dso)
		return no_srcline;
	return resolver_srcline(naming->resolver, place->dso, place->addr, place->symbol, flags);
}

static const char *file_of(struct naming *naming, const char *srcline)
{
	struct interner *names = &naming->profile->names;
	const char *colon = srcline != no_srcline ? strchr(srcline, ':') : NULL;
	u32 id = intern(names, srcline, colon ? colon - srcline : 0);

	return names->items.v[id].key;
}

static void set_symbol(struct naming *naming, struct place *place, struct symbol *symbol)
{
	place->symbol = symbol;
	place->name = symbol ? symbol_name(naming->resolver, symbol) : NULL;
	/* These are compared by name. */
	if (symbol && (symbol->inlined || naming->profile->view->keys_only))
		place->name = naming_share(naming, place->name);
}

struct place naming_place(struct naming *naming, struct dso *dso, u64 addr, char level)
{
	const struct view *view = naming->profile->view;
	struct place place = { .dso = dso, .addr = addr, .level = level, .origin = '!' };

	set_symbol(naming, &place, resolver_symbol(naming->resolver, dso, addr));
	if (place.symbol)
		place.symbol_offset = addr - place.symbol->start;
	if (dso)
		place.dso_name = naming_share(
			naming, resolver_shown(naming->resolver,
					       view->verbose ? dso->name : dso->short_name));
	if (dso && view->verbose)
		place.origin = resolver_origin(naming->resolver, dso);
	if (naming->wants_srcline)
		place.srcline = naming_share(
			naming,
			srcline_of(naming, &place, SRCLINE_ELSE_SYMBOL | SRCLINE_ELSE_ADDRESS));
	if (naming->wants_srcfile)
		place.srcfile = file_of(naming, srcline_of(naming, &place, 0));
	return place;
}

static u32 node_of(struct naming *naming, const struct site *site)
{
	enum graph_key key = naming->profile->view->graph.key;
	const struct symbol *symbol = site->place.symbol;
	u64 words[] = { (uintptr_t)site->place.dso, site->ip };

	if (key == GRAPH_BY_SRCLINE && site->srcline) {
		words[0] = (uintptr_t)site->srcline;
		words[1] = 0;
	} else if (key != GRAPH_BY_ADDRESS && symbol) {
		words[0] = symbol->inlined ? (uintptr_t)site->place.name : words[0];
		words[1] = symbol->inlined ? 0 : symbol->start;
	}
	return intern(&naming->profile->nodes, words, sizeof(words));
}

/* Sites that neither a row nor a graph tells apart become one, so that few paths are distinct. */
static void add_site(struct naming *naming, struct site *site)
{
	struct profile *profile = naming->profile;
	u64 words[] = {
		node_of(naming, site),
		(uintptr_t)site->place.dso,
		site->place.symbol ? (uintptr_t)site->place.symbol : site->ip,
		(uintptr_t)site->place.srcline,
		(uintptr_t)site->place.srcfile,
		site->unwound,
		/* A function that is inlined into itself has several lines at one address. */
		profile->view->graph.key == GRAPH_BY_ADDRESS ? (uintptr_t)site->srcline : 0,
	};
	u32 id = naming->first_site + intern(&naming->site_keys, words, sizeof(words));

	site->node = words[0];
	if (id == profile->sites.n)
		vec_push(&profile->sites, *site);
	vec_push(&naming->frame_sites, id);
}

static void add_frame_sites(struct naming *naming, const struct frame *frame)
{
	const struct view *view = naming->profile->view;
	struct site site = { .ip = frame->ip, .unwound = frame->unwound };
	const struct inline_frame *inlines = NULL;
	size_t count = 0;

	site.place = naming_place(naming, frame->dso, frame->addr, frame->level == 'k' ? 'k' : '.');
	if (view->hide_unresolved && !site.place.symbol)
		return;
	if (frame->dso && view->graph.key != GRAPH_BY_FUNCTION)
		site.srcline = naming_share(
			naming,
			srcline_of(naming, &site.place,
				   view->graph.key == GRAPH_BY_ADDRESS ? SRCLINE_ELSE_ADDRESS : 0));
	if (view->inlines && frame->unwound && site.place.symbol)
		count = resolver_inlines(naming->resolver, frame->dso, frame->addr,
					 site.place.symbol, &inlines);
	/* perf shows a caller by its address in memory, though a sampled address by its offset. */
	site.place.addr = frame->ip;
	if (!count)
		add_site(naming, &site);
	for (size_t i = 0; i < count; i++) {
		set_symbol(naming, &site.place, inlines[i].symbol);
		site.srcline = naming_share(naming, inlines[i].srcline);
		if (naming->wants_srcline && site.srcline)
			site.place.srcline = site.srcline;
		add_site(naming, &site);
	}
}

static inline const struct frame_sites *sites_of(struct naming *naming, u32 id)
{
	struct frame_sites *sites = &naming->frames.v[id];

	if (unlikely(!sites->known)) {
		sites->first = naming->frame_sites.n;
		add_frame_sites(naming, stacks_frame(&naming->tally->stacks, id));
		sites->count = naming->frame_sites.n - sites->first;
		sites->known = true;
	}
	return sites;
}

/*
 * Finds the parent, and drops what comes before the last function whose callees are to be ignored.
 */
static u32 match_sites(struct naming *naming, struct call_path *path)
{
	u32 first = 0;

	for (u32 i = 0; i < naming->scratch.n; i++) {
		const struct site *site = &naming->profile->sites.v[naming->scratch.v[i]];

		if (!site->place.name)
			continue;
		if (naming->wants_parent && !path->parent &&
		    !regexec(&naming->parent, site->place.name, 0, NULL, 0)) {
			path->parent = naming_share(naming, site->place.name);
		} else if (naming->wants_callees &&
			   !regexec(&naming->callees, site->place.name, 0, NULL, 0)) {
			path->top = site;
			first = i;
		}
	}
	return first;
}

struct call_path naming_path(struct naming *naming, u32 stack_id)
{
	struct stack stack = stack_id == NO_STACK ? (struct stack){} :
						    stacks_get(&naming->tally->stacks, stack_id);
	struct call_path path = {};
	u32 first = 0, *sites;

	naming->scratch.n = 0;
	vec_reserve(&naming->scratch, 1);
	/*
	 * Ask in perf's order: the name of an inlined function can depend on what was asked
	 * before.
	 */
	for (size_t i = stack.depth; naming->profile->view->graph.callers_first && i--;)
		sites_of(naming, stack.frames[i]);
	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame_sites *frame = sites_of(naming, stack.frames[i]);

		for (u32 k = 0; k < frame->count; k++)
			vec_push(&naming->scratch, naming->frame_sites.v[frame->first + k]);
	}
	sites = naming->scratch.v;
	if (naming->profile->view->graph.callers_first) {
		for (size_t low = 0, high = naming->scratch.n; low + 1 < high; low++, high--)
			swap(sites[low], sites[high - 1]);
	}
	if (naming->wants_parent || naming->wants_callees)
		first = match_sites(naming, &path);
	path.length = naming->scratch.n - first;
	path.sites =
		arena_copy(&naming->profile->arena, sites + first, path.length * sizeof(*sites));
	return path;
}

static int compile(regex_t *regex, bool *compiled, const char *pattern, struct error *err)
{
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	*compiled = !code;
	if (!code)
		return 0;
	regerror(code, regex, reason, sizeof(reason));
	return fail(err, "'%s' is not a regular expression: %s", pattern, reason);
}

int naming_init(struct naming *naming, struct profile *profile, struct tally *tally,
		struct error *err)
{
	const struct view *view = profile->view;
	const struct columns *columns = &view->order;

	*naming = (struct naming){
		.profile = profile,
		.tally = tally,
		.resolver = tally->session->resolver,
		.wants_srcline = columns_find(columns, COLUMN_SRCLINE) ||
				 columns_find(columns, COLUMN_SRCLINE_FROM) ||
				 columns_find(columns, COLUMN_SRCLINE_TO),
		.wants_srcfile = columns_find(columns, COLUMN_SRCFILE),
		.first_site = profile->sites.n,
	};
	vec_extend(&naming->frames, tally->stacks.frames.items.n);
	if (columns_find(columns, COLUMN_PARENT) &&
	    compile(&naming->parent, &naming->wants_parent, view->parent ?: DEFAULT_PARENT, err))
		return -1;
	return view->ignore_callees ? compile(&naming->callees, &naming->wants_callees,
					      view->ignore_callees, err) :
				      0;
}

void naming_free(struct naming *naming)
{
	if (naming->wants_parent)
		regfree(&naming->parent);
	if (naming->wants_callees)
		regfree(&naming->callees);
	table_free(&naming->shared);
	interner_free(&naming->site_keys);
	vec_free(&naming->frames);
	vec_free(&naming->frame_sites);
	vec_free(&naming->scratch);
}
