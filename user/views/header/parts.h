/* SPDX-License-Identifier: GPL-2.0 */
/* The text of single header features. Each printer stops when ->body fails. */
#ifndef PERFX_VIEWS_HEADER_PARTS_H
#define PERFX_VIEWS_HEADER_PARTS_H

#include "format/features.h"

struct feature_printer {
	struct text *out;
	struct cursor body;
	const struct recording *rec;
};

void header_cpu_topology(struct feature_printer *p);
void header_numa_topology(struct feature_printer *p);
void header_hybrid_topology(struct feature_printer *p);
void header_memory_topology(struct feature_printer *p);
void header_caches(struct feature_printer *p);
void header_pmu_mappings(struct feature_printer *p);
void header_cpu_pmu_caps(struct feature_printer *p);
void header_pmu_caps(struct feature_printer *p);
void header_bpf_programs(struct feature_printer *p);
void header_bpf_types(struct feature_printer *p);

#endif
