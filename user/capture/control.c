// SPDX-License-Identifier: GPL-2.0
#include "capture/control.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/list.h"
#include "capture/sysfs.h"

#define LINE_MAX_BYTES 4096

/* A FIFO is opened for both directions, so that its writers can come and go. */
static int open_end(const char *word, bool is_fifo, struct error *err)
{
	struct stat st;
	u64 number;
	int fd;

	if (is_fifo && !stat(word, &st) && !S_ISFIFO(st.st_mode))
		return fail(err, "--control: %s is no FIFO; make it with mkfifo", word);
	if (is_fifo)
		fd = open(word, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	else if (number_parse(word, &number) && number <= INT32_MAX)
		fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	else
		return fail(err, "--control: '%s' is not the number of a descriptor", word);
	return fd < 0 ? fail_errno(err, "--control: cannot use %s", word) : fd;
}

int control_open(struct control *control, const char *spec, struct error *err)
{
	const bool is_fifo = spec && starts_with(spec, "fifo:");
	int *const ends[] = { &control->fd, &control->ack_fd };
	struct list words = {};
	int ret = 0;

	*control = (struct control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	if (is_fifo || starts_with(spec, "fd:"))
		list_split(&words, strchr(spec, ':') + 1, LIST_OF_NAMES);
	if (!words.n || words.n > ARRAY_SIZE(ends))
		ret = fail(err, CONTROL_FORMS, spec);
	for (size_t i = 0; !ret && i < words.n && i < ARRAY_SIZE(ends); i++) {
		*ends[i] = open_end(words.v[i].text, is_fifo, err);
		ret = *ends[i] < 0 ? -1 : 0;
	}
	list_free(&words);
	return ret;
}

static struct control_command parse(const char *line)
{
	static const char *const verbs[] = {
		[CONTROL_ENABLE] = "enable",	 [CONTROL_DISABLE] = "disable",
		[CONTROL_SNAPSHOT] = "snapshot", [CONTROL_LIST] = "evlist",
		[CONTROL_STOP] = "stop",	 [CONTROL_PING] = "ping",
	};
	const size_t len = strcspn(line, " \t");
	struct control_command command = { .line = line };

	for (size_t i = CONTROL_ENABLE; i < ARRAY_SIZE(verbs); i++) {
		if (strlen(verbs[i]) == len && !strncasecmp(line, verbs[i], len))
			command.verb = i;
	}
	if (line[len])
		command.argument = line + len + strspn(line + len, " \t");
	return command;
}

static void close_end(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Programs end a command with a newline, with a NUL, or with the write. */
static void read_lines(struct control *control, struct list *lines)
{
	char bytes[LINE_MAX_BYTES + 1];
	ssize_t size = read(control->fd, bytes, LINE_MAX_BYTES);

	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
		close_end(&control->fd);
	for (ssize_t i = 0; i < size; i++)
		bytes[i] = (char)(bytes[i] ?: '\n');
	bytes[max_t(ssize_t, size, 0)] = '\0';
	list_split(lines, bytes, "");
}

int control_serve(struct control *control,
		  int (*obey)(void *context, const struct control_command *command,
			      struct error *err),
		  void *context, struct error *err)
{
	static const char ack[] = "ack\n"; /* perf sends the NUL too */
	struct list lines = {};
	int ret = 0;

	read_lines(control, &lines);
	for (size_t i = 0; i < lines.n && !ret; i++) {
		const struct control_command command = parse(lines.v[i].text);

		ret = obey(context, &command, err);
		if (!ret && command.verb && control->ack_fd >= 0)
			write_all(control->ack_fd, ack, sizeof(ack));
	}
	list_free(&lines);
	return ret;
}

void control_close(struct control *control)
{
	close_end(&control->fd);
	close_end(&control->ack_fd);
}
