// SPDX-License-Identifier: GPL-2.0
/* walk WORDS [+ WORDS]...: makes these passes, all at once if there are several, and prints them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "walk.h"

#define PASSES_MAX 8

struct pass {
	pthread_t thread;
	char **words, *text;
	size_t size;
};

static void *run(void *context)
{
	struct pass *pass = context;
	FILE *out = open_memstream(&pass->text, &pass->size);

	walk(out, pass->words);
	fclose(out);
	return NULL;
}

int main(int argc, char **argv)
{
	struct pass passes[PASSES_MAX] = { { .words = argv + 1 } };
	size_t count = 1;

	for (int i = 1; i < argc && count < PASSES_MAX; i++) {
		if (!strcmp(argv[i], "+")) {
			argv[i] = NULL;
			passes[count++].words = argv + i + 1;
		}
	}
	if (count == 1) {
		setlinebuf(stdout);
		walk(stdout, passes->words);
		return 0;
	}
	for (size_t i = 0; i < count; i++)
		pthread_create(&passes[i].thread, NULL, run, &passes[i]);
	for (size_t i = 0; i < count; i++) {
		pthread_join(passes[i].thread, NULL);
		fwrite(passes[i].text, 1, passes[i].size, stdout);
		free(passes[i].text);
	}
	return 0;
}
