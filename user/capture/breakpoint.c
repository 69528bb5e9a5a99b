// SPDX-License-Identifier: GPL-2.0
/* Hardware breakpoints: "mem:" ADDRESS ["/" LENGTH] [":" ACCESS] */
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "capture/arch.h"
#include "capture/syntax.h"

#define USAGE "a breakpoint is written mem:ADDRESS[/LENGTH][:rwx], as in mem:0x404028/8:w"

static bool take_number(const char **text, u64 *value)
{
	char *word = xstrndup(*text, strcspn(*text, "/:"));
	bool good = number_parse(word, value);

	*text += strlen(word);
	free(word);
	return good;
}

static u32 take_access(const char **text)
{
	u32 access = 0;

	if (**text != ':' || !strspn(*text + 1, "rwx"))
		return HW_BREAKPOINT_RW;
	for (++*text; strspn(*text, "rwx"); ++*text)
		access |= **text == 'r' ? HW_BREAKPOINT_R :
			  **text == 'w' ? HW_BREAKPOINT_W :
					  HW_BREAKPOINT_X;
	return access;
}

const char *breakpoint_parse(const char *text, struct perf_event_attr *attr, struct error *err)
{
	bool good = take_number(&text, &attr->bp_addr);

	if (good && *text == '/' && isdigit((unsigned char)text[1])) {
		text++;
		good = take_number(&text, &attr->bp_len) && attr->bp_len;
	}
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = take_access(&text);
	if (!attr->bp_len)
		attr->bp_len = attr->bp_type == HW_BREAKPOINT_X ? ARCH_CODE_BREAKPOINT_LEN :
								  HW_BREAKPOINT_LEN_4;
	if (good && (!*text || *text == ':' || *text == '/'))
		return text;
	error_set(err, USAGE);
	return NULL;
}
