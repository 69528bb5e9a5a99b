// SPDX-License-Identifier: GPL-2.0
#include "drive.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/options.h"
#include "commands.h"

static void run(u8 choice, int fd)
{
	char *line = xasprintf("perfx-read %s", fuzz_commands[choice % ARRAY_SIZE(fuzz_commands)]);
	char *path = xasprintf("/proc/self/fd/%d", fd), *rest = line, *word;
	VEC(char *) argv = {};
	int status;

	while ((word = strsep(&rest, " ")))
		vec_push(&argv, strcmp(word, "@") ? word : path);
	vec_push(&argv, NULL);
	status = perfx_read_main((int)argv.n - 1, argv.v);
	if (status != EXIT_COMPLETE && status != EXIT_UNUSABLE && status != EXIT_DAMAGED)
		abort();
	vec_free(&argv);
	free(path);
	free(line);
	close(fd);
}

void drive_file(u8 choice, const void *recording, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0 || write_all(fd, recording, size))
		abort();
	run(choice, fd);
}

void drive_pipe(u8 choice, const void *recording, size_t size)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		abort();
	/* What does not fit is dropped, which makes one more kind of damage. */
	write_all(ends[1], recording, size);
	close(ends[1]);
	run(choice, ends[0]);
}
