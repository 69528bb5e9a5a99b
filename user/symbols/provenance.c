// SPDX-License-Identifier: GPL-2.0
#include "symbols/provenance.h"

#include <errno.h>

void provenance_set(struct provenance *provenance, enum symbol_problem problem, const char *path)
{
	char *old = provenance->path;

	provenance->problem = problem;
	provenance->path = path ? xstrdup(path) : NULL;
	free(old);
}

static enum symbol_problem problem_of(int errnum)
{
	switch (errnum) {
	case ENOENT:
	case ENOTDIR:
	case ENAMETOOLONG:
		return PROBLEM_MISSING;
	case EINVAL:
	case EISDIR:
		return PROBLEM_SPECIAL_FILE;
	case ENOEXEC:
		return PROBLEM_FORMAT;
	default:
		return PROBLEM_UNREADABLE;
	}
}

void provenance_fail(struct provenance *provenance, const char *path)
{
	provenance->errnum = errno;
	provenance_set(provenance, problem_of(errno), path);
}

const struct image *provenance_lost_image(const struct provenance *provenance)
{
	if (provenance->code && provenance->code->is_lost)
		return provenance->code;
	return provenance->debug && provenance->debug->is_lost ? provenance->debug : NULL;
}

bool provenance_detach(struct provenance *provenance)
{
	const struct image *lost;

	if (provenance->code)
		image_detach(provenance->code);
	if (provenance->debug)
		image_detach(provenance->debug);
	lost = provenance_lost_image(provenance);
	if (lost)
		provenance_set(provenance, PROBLEM_CHANGED, lost->path);
	return !lost;
}

void provenance_free(struct provenance *provenance)
{
	if (provenance->debug != provenance->code)
		image_close(provenance->debug);
	image_close(provenance->code);
	free(provenance->path);
	free(provenance->root);
	free(provenance->damaged);
}
