// SPDX-License-Identifier: GPL-2.0
#include "cmd/faults.h"

#include "cmd/message.h"
#include "diagnose/notices.h"

static void message_line(const char *line)
{
	message("%s", line);
}

void message_damage(const struct recording *rec)
{
	struct notices lines = {};

	notices_of_damage(&lines, rec);
	notices_tell(&lines, message_line);
}

void message_skipped(const struct recording *rec)
{
	struct notices lines = {};

	notices_of_skipped(&lines, rec);
	notices_tell(&lines, notice_line);
}
