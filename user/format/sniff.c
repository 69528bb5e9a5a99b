// SPDX-License-Identifier: GPL-2.0
#include "format/sniff.h"

#include "format/recording.h"
#include "uapi/perfx_flight.h"

#define NOT_IT		", not a perf recording; "
#define UNPACK_IT	NOT_IT "unpack it, and name the perf.data inside" WITH_OPTION
#define NAME_THE_SOURCE NOT_IT "name the perf.data that it was made from" WITH_OPTION
#define AS_ELF		", which is not ELF; "
#define TWICE		"compressed twice; unpack it first"
#define TO_ELF                                                                   \
	"take its log with 'makedumpfile --dump-dmesg FILE LOG' and read that; " \
	"for the whole rings, save /proc/vmcore with 'makedumpfile -E', "        \
	"or use dump-guest-memory with no option"
#define RESTORE_IT	 "restore it, and run 'virsh dump --memory-only --format elf'"
#define MAGIC(at, bytes) at, bytes, sizeof(bytes) - 1

static const struct kind {
	size_t at;
	const char *magic;
	size_t size;
	const char *verdict;
} kinds[] = {
	{ MAGIC(257, "ustar"), "a tar archive" UNPACK_IT },
	{ MAGIC(0, "PK\3\4"), "a zip archive" UNPACK_IT },
	{ MAGIC(0, "7z\xbc\xaf"), "a 7-Zip archive" UNPACK_IT },
	{ MAGIC(0, "Rar!\x1a"), "a RAR archive" UNPACK_IT },
	{ MAGIC(0, "07070"), "a cpio archive" UNPACK_IT },
	{ MAGIC(0, "BZh"),
	  "a bzip2 archive" NOT_IT
	  "unpack it first (what 'perf archive' makes holds only binaries: unpack that into ~/.debug)" },
	{ MAGIC(0, "\x04\x22\x4d\x18"),
	  "compressed with lz4; unpack it first, or pipe 'lz4 -dc' into -i -" },
	{ MAGIC(0, "!<arch>\n"), "an ar archive" UNPACK_IT },
	{ MAGIC(0, "\x1f\x8b"), TWICE },
	{ MAGIC(0, "\xfd\x37zXZ"), TWICE },
	{ MAGIC(0, "\x28\xb5\x2f\xfd"), TWICE },
	{ MAGIC(0, "\177ELF"),
	  "an ELF program" NOT_IT "record with 'perfx-record PROGRAM', then read perf.data" },
	{ MAGIC(0, "KDUMP   "), "a kdump-compressed dump" AS_ELF TO_ELF },
	{ MAGIC(0, "DISKDUMP"), "a diskdump" AS_ELF TO_ELF },
	{ MAGIC(0, "makedumpfile"),
	  "a flattened dump" AS_ELF
	  "run 'makedumpfile -R NEW <FILE'; if NEW is not ELF either, " TO_ELF },
	{ MAGIC(0, "QEVM"),
	  "a saved QEMU guest" AS_ELF "resume it, and run dump-guest-memory in its monitor" },
	{ MAGIC(0, "LibvirtQemudSave"), "a saved libvirt guest" AS_ELF RESTORE_IT },
	{ MAGIC(0, "LibvirtQemudPart"), "a saved libvirt guest" AS_ELF RESTORE_IT },
	{ MAGIC(0, "\xd2\xbe\xd2\xbe"),
	  "a VMware snapshot" AS_ELF "convert it with 'vmss2core -N'" },
	{ MAGIC(0, "\x17\x08\x44tracing"),
	  "a trace-cmd file" NOT_IT "read it with 'trace-cmd report'" },
	{ MAGIC(0, "SIMPLEPERF"), "a simpleperf protobuf report" NAME_THE_SOURCE },
	{ MAGIC(0, "DTiJ"), "a jitdump file" NOT_IT "merge it into one with 'perf inject --jit'" },
	{ MAGIC(0, "\xff\xfeP\0E\0R\0F"),
	  "a recording that was converted to UTF-16 text; copy it again as binary data" },
};

static bool is_text(const u8 *start, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (start[i] < ' ' && (!start[i] || !strchr("\t\n\r\f\033", start[i])))
			return false;
	}
	return true;
}

static bool is_start_of(const u8 *start, size_t size, const char *magic)
{
	return !memcmp(start, magic, min(size, strlen(magic)));
}

static const struct kind *kind_of(const u8 *start, size_t size)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (size >= kind->at + kind->size &&
		    !memcmp(start + kind->at, kind->magic, kind->size))
			return kind;
	}
	return NULL;
}

bool sniff_knows(const u8 *start, size_t size)
{
	return kind_of(start, size);
}

const char *sniff(const u8 *start, size_t size)
{
	const struct kind *kind = kind_of(start, size);

	if (!size)
		return "empty" NOT_IT
		       "the recorder failed or has not begun to write, so record again";
	if (kind)
		return kind->verdict;
	/* Not among the kinds, since line noise before a log can start with the same bytes. */
	if (size >= 2 &&
	    (is_start_of(start, size, "\xff\xfe") || is_start_of(start, size, "\xfe\xff")))
		return "UTF-16 text" NOT_IT "if it is a kernel log, convert it with "
		       "'iconv -f UTF-16 -t UTF-8 FILE >LOG', and name that" WITH_OPTION;
	if (is_start_of(start, size, "PERFILE2") || is_start_of(start, size, "2ELIFREP") ||
	    is_start_of(start, size, "PERFFILE"))
		return "cut off inside its header, before any record; copy or record it again";
	if (!start[0] && !memcmp(start, start + 1, size - 1))
		return "all zeros where its header should be; the data never reached the disk, so copy or record it again";
	if (is_text(start, size))
		return "text, such as the output of 'perf script' or 'perf report'" NAME_THE_SOURCE
		       " (a kernel log needs the " PERFX_LOG_MARK
		       " lines that perfx.ko prints if flight= is set)";
	return "not a perf recording: it does not begin with PERFILE2; name a perf.data file" WITH_OPTION;
}
