// SPDX-License-Identifier: GPL-2.0
/* Terms such as those of cpu/event=0x3c,umask=1/, which each PMU describes in sysfs. */
#include <ctype.h>
#include <glob.h>

#include "capture/syntax.h"

/* Where a generic event's config has the type of its PMU. */
#define PMU_TYPE_SHIFT 32

/* Finds "PMU/@rest" in each PMU of the CPUs' cores. x86's has no list of CPUs unless hybrid. */
static void glob_core_pmus(glob_t *found, const char *rest)
{
	char *pattern = xasprintf(PMU_DIRECTORY "/cpu/%s", rest);
	glob_t lists = {};

	glob(pattern, 0, NULL, found);
	free(pattern);
	glob(PMU_DIRECTORY "/*/cpus", 0, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		const char *list = lists.gl_pathv[i];

		pattern = xasprintf("%.*s/%s", (int)(strrchr(list, '/') - list), list, rest);
		glob(pattern, GLOB_APPEND, NULL, found);
		free(pattern);
	}
	globfree(&lists);
}

void pmu_list(void (*visit)(const char *name, void *context), void *context)
{
	glob_t found = {};

	glob_core_pmus(&found, "events/*");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *event = found.gl_pathv[i] + strlen(PMU_DIRECTORY "/");
		const char *pmu = strsep(&event, "/");
		char *name = xasprintf("%s/%s/", pmu, event + strlen("events/"));

		/* The others hold an event's unit or scale. */
		if (!strchr(event, '.'))
			visit(name, context);
		free(name);
	}
	globfree(&found);
}

static size_t count_core_pmus(const char *having)
{
	glob_t found = {};
	size_t count;

	glob_core_pmus(&found, having);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

bool pmu_is_hybrid(void)
{
	return count_core_pmus("type") > 1;
}

bool pmu_states_precision(void)
{
	return count_core_pmus("caps/max_precise");
}

/* As in cpu_atom/cycles/. Only a kernel with several core PMUs takes the choice of one. */
static bool apply_generic_name(const char *pmu, const char *name, struct perf_event_attr *attr)
{
	char *own = xasprintf(PMU_DIRECTORY "/%s/type", pmu);
	struct perf_event_attr generic = {};
	bool is_core = false;
	glob_t cores = {};

	glob_core_pmus(&cores, "type");
	for (size_t i = 0; i < cores.gl_pathc; i++)
		is_core |= !strcmp(cores.gl_pathv[i], own);
	is_core = is_core && counter_find(name, &generic) && generic.type != PERF_TYPE_SOFTWARE;
	if (is_core && generic.type == PERF_TYPE_RAW) {
		attr->config = generic.config;
	} else if (is_core) {
		attr->config = generic.config |
			       (cores.gl_pathc > 1 ? (u64)attr->type << PMU_TYPE_SHIFT : 0);
		attr->type = generic.type;
	}
	globfree(&cores);
	free(own);
	return is_core;
}

u64 *pmu_config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* @format is like "config:0-7,32-35": the value's bits go there, lowest first. */
static int scatter(char *format, const char *term, u64 value, struct perf_event_attr *attr,
		   struct error *err)
{
	u64 *word = pmu_config_word(attr, strsep(&format, ":"));
	struct number_list bits = {};

	if (!word || !format || number_list_parse(&bits, format, err) || bits.v[bits.n - 1] >= 64) {
		vec_free(&bits);
		return fail(err, "the term '%s' is not supported", term);
	}
	vec_for_each(bit, &bits) {
		*word = (*word & ~BIT_ULL(*bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	vec_free(&bits);
	return value ? fail(err, "the value of '%s' has too many bits", term) : 0;
}

static int apply_field(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		       struct error *err)
{
	char *format = sysfs_text(PMU_DIRECTORY "/%s/format/%s", pmu, term);
	u64 *word;
	int ret;

	if (format) {
		ret = scatter(format, term, value, attr, err);
		free(format);
		return ret;
	}
	if (apply_generic_name(pmu, term, attr))
		return 0;
	word = pmu_config_word(attr, term);
	if (!word)
		return fail(err,
			    "'%s' has no term '%s', nor such an event; see " PMU_DIRECTORY "/%s",
			    pmu, term, pmu);
	*word = value;
	return 0;
}

/* Manuals write these names in capitals, and sysfs mostly does not. */
static char *event_fields(const char *pmu, const char *name)
{
	char *fields = sysfs_text(PMU_DIRECTORY "/%s/events/%s", pmu, name);
	char *lower = xstrdup(name);

	for (char *letter = lower; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	fields = fields ?: sysfs_text(PMU_DIRECTORY "/%s/events/%s", pmu, lower);
	free(lower);
	return fields;
}

int pmu_apply_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   struct error *err)
{
	char *fields = event_fields(pmu, term), *rest = fields;
	int ret = 0;

	if (!fields)
		return apply_field(pmu, term, value, attr, err);
	while (rest && !ret) {
		char *setting = strsep(&rest, ",");
		const char *field = strsep(&setting, "=");

		value = 1;
		/* A field given as "?" is for the user to set. */
		if (!setting || number_parse(setting, &value))
			ret = apply_field(pmu, field, value, attr, err);
	}
	free(fields);
	return ret;
}
