// SPDX-License-Identifier: GPL-2.0
#include "base/library.h"

#include <dlfcn.h>

int library_load(const char *name, const struct import *imports, size_t count, struct error *err)
{
	void *library = dlopen(name, RTLD_LAZY);

	for (size_t i = 0; i < count; i++) {
		void *function = library ? dlsym(library, imports[i].name) : NULL;

		if (!function)
			return fail(err, "%s", dlerror());
		memcpy(imports[i].to, &function, sizeof(function));
	}
	return 0;
}
