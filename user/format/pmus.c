// SPDX-License-Identifier: GPL-2.0
#include "format/pmus.h"

#include "format/features.h"

/* Large servers have a few hundred. Each event searches the list, so it must not be endless. */
#define PMUS_MAX 4096

/* By @name, or if that is NULL by @type. */
static const char *find_pmu(const struct recording *rec, u32 type, const char *name)
{
	struct cursor c = feature_cursor(rec, FEATURE_PMU_MAPPINGS);

	for (u32 left = min_t(u32, cursor_u32(&c), PMUS_MAX); left && !c.failed; left--) {
		u32 its_type = cursor_u32(&c);
		const char *its_name = feature_string(&c);

		if (!c.failed && (name ? !strcmp(name, its_name) : type == its_type))
			return its_name;
	}
	return NULL;
}

const char *recorded_pmu_name(const struct recording *rec, u32 type)
{
	return find_pmu(rec, type, NULL);
}

bool recorded_pmu_exists(const struct recording *rec, const char *name)
{
	return find_pmu(rec, 0, name);
}

const char *recorded_cpu_capability(const struct recording *rec, const char *name)
{
	struct cursor c = feature_cursor(rec, FEATURE_CPU_PMU_CAPS);

	if (c.failed) {
		c = feature_cursor(rec, FEATURE_PMU_CAPS);
		cursor_u32(&c);
	}
	for (u32 left = cursor_u32(&c); left && !c.failed; left--) {
		const char *its_name = feature_string(&c), *value = feature_string(&c);

		if (!strcmp(name, its_name))
			return value;
	}
	return NULL;
}
