// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/data.h"

/* Detaches @image. */
static bool read_units(struct units *units, struct debug_sections *sections, struct image *image,
		       struct pool *pool)
{
	bool is_whole = debug_sections_read(sections, image, pool);

	if (!image_detach(image) || !is_whole) {
		debug_sections_free(sections);
		return false;
	}
	memcpy(units->of, sections->of, sizeof(units->of));
	units_list(units);
	return true;
}

static void open_supplement(struct debug_data *data, const struct places *places, struct pool *pool,
			    const struct image *image, const char *program)
{
	const char *name;

	data->supplement = search_supplement(places, image, program, &name);
	if (!data->supplement && name)
		data->gap = (struct debug_gap){ GAP_SHARED_MISSING, xstrdup(name) };
	else if (data->supplement &&
		 read_units(&data->shared_units, &data->shared_sections, data->supplement, pool) &&
		 !data->supplement->is_cut)
		data->units.shared = &data->shared_units;
	else if (data->supplement)
		data->gap = (struct debug_gap){ GAP_DAMAGED, xstrdup(data->supplement->path) };
}

void debug_data_open(struct debug_data *data, const struct places *places, struct pool *pool,
		     const struct image *image, const char *program)
{
	struct image *copy = image_reopen(image);
	struct units *units = &data->units;

	if (!copy)
		return;
	open_supplement(data, places, pool, copy, program);
	data->is_usable =
		read_units(units, &data->sections, copy, pool) &&
		(units->starts.n ? !!unit_around(units, units->starts.v[0]) : !units->is_cut);
	image_close(copy);
	if (data->is_usable && !units->is_cut)
		return;
	free(data->gap.path);
	data->gap = (struct debug_gap){ GAP_DAMAGED, xstrdup(image->path) };
}

void debug_data_close(struct debug_data *data)
{
	units_free(&data->units);
	units_free(&data->shared_units);
	debug_sections_free(&data->sections);
	debug_sections_free(&data->shared_sections);
	image_close(data->supplement);
	free(data->gap.path);
}
