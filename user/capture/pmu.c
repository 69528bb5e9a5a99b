// SPDX-License-Identifier: GPL-2.0
/* Terms such as those of cpu/event=0x3c,umask=1/, which each PMU describes in sysfs. */
#include "capture/syntax.h"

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
	u64 *word = pmu_config_word(attr, term);
	char *format;
	int ret;

	if (word) {
		*word = value;
		return 0;
	}
	format = sysfs_text(PMU_DIRECTORY "/%s/format/%s", pmu, term);
	if (!format)
		return fail(err, "'%s' has no term '%s'; see " PMU_DIRECTORY "/%s", pmu, term, pmu);
	ret = scatter(format, term, value, attr, err);
	free(format);
	return ret;
}

int pmu_apply_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   struct error *err)
{
	char *fields = sysfs_text(PMU_DIRECTORY "/%s/events/%s", pmu, term), *rest = fields;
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
