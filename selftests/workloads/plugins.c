// SPDX-License-Identifier: GPL-2.0
/* Takes shell commands, and runs ./plugin.so afresh ahead of each and after the last. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (int i = 1; i <= argc; i++) {
		void *plugin = dlopen("./plugin.so", RTLD_NOW);

		if (!plugin)
			return 1;
		((void (*)(int))dlsym(plugin, "run"))(100);
		dlclose(plugin);
		/* NOLINTNEXTLINE(cert-env33-c): running them is its purpose */
		if (i < argc && system(argv[i]))
			return 1;
	}
	return 0;
}
