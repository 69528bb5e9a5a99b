// SPDX-License-Identifier: GPL-2.0
#include "diagnose/causes.h"

#include <errno.h>

#include "symbols/jit/dump-files.h"

#define BRING_FILES "or run 'perfx-read archive' where it was recorded and use that with --symfs"

#define HAVE_A_MAP \
	"have the runtime write one: node --perf-basic-prof, python -X perf, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, DOTNET_PerfMapEnabled=1; for a container that exits, record with perfx-record, to a file and not a pipe"
#define RECORD_OURSELVES "record with perfx-record, to a file, which then holds a copy"

static const char *describe_unreadable(const struct provenance *found, struct text *cause)
{
	if (found->problem == PROBLEM_SPECIAL_FILE) {
		text_printf(cause,
			    "not a file: %s is a FIFO, a device or a folder, and was not opened",
			    found->path);
		return "put a copy of the recorded file under a folder and pass that with --symfs";
	}
	if (found->errnum == EFBIG) {
		text_printf(cause, "too large: %s is beyond the limit of " LIMIT_JIT_FILE_TEXT,
			    found->path);
		return "record a process that has run for less long";
	}
	text_printf(cause, "unreadable: %s: %s", found->path, strerror(found->errnum));
	return "report as a user who may read it, " BRING_FILES;
}

static bool is_unreadable(const struct provenance *found)
{
	return found->problem == PROBLEM_UNREADABLE || found->problem == PROBLEM_SPECIAL_FILE;
}

static const char *describe_jitdump(const struct dump_file *dump, struct text *cause)
{
	const struct provenance *found = &dump->found;

	if (is_unreadable(found))
		return describe_unreadable(found, cause);
	if (found->problem) {
		text_printf(cause, "no jitdump: %s %s", found->path,
			    found->problem == PROBLEM_MISSING ?
				    "was deleted, or was in a container that has gone" :
				    "is not the file that the process wrote");
		return RECORD_OURSELVES ", or put it under a folder and pass that with --symfs";
	}
	if (found->damaged) {
		text_printf(cause, "damaged jitdump: %s is %s", found->path,
			    dump_file_damage(dump));
		return "let the process exit normally before reporting, with room on its disk, and let no forked child write to its dump";
	}
	text_printf(cause, "incomplete jitdump: %s has no code at these addresses at that time",
		    found->path);
	return "let the process exit before reporting; if it has, its runtime does not log this code";
}

static const char *describe_jit(const struct symbols *symbols, const struct dso *dso,
				const struct provenance *found, struct text *cause)
{
	const struct dump_file *dump = dump_file_of(symbols, dso->first_map.pid);

	if (dump && found->problem)
		return describe_jitdump(dump, cause);
	if (is_unreadable(found))
		return describe_unreadable(found, cause);
	if (found->problem == PROBLEM_NONE) {
		text_printf(cause, "incomplete JIT map: %s does not list these addresses",
			    found->path);
		return "let the process exit before reporting, and see that the map is from this run";
	}
	if (found->problem == PROBLEM_STALE) {
		text_printf(cause, "stale JIT map: %s is from another process that had this pid",
			    found->path);
		return "have the runtime write one and " RECORD_OURSELVES
		       "; if it is the right one, pass --symfs /";
	}
	text_printf(cause, "no JIT map: the code was generated at run time, and %s %s", found->path,
		    found->problem == PROBLEM_MISSING ? "does not exist" : "lists no functions");
	return HAVE_A_MAP;
}

static const char *describe_unnamed_file(const struct symbols *symbols, const struct dso *dso,
					 struct text *cause)
{
	const struct dump_file *dump = dump_file_of(symbols, dso->first_map.pid);

	if (dump)
		return describe_jitdump(dump, cause);
	text_printf(cause,
		    "no JIT map: the code was in memory that has no path, and " PERF_MAP_NAME
		    " does not exist",
		    dso->first_map.pid);
	return HAVE_A_MAP;
}

static const char *describe_missing(const struct dso *dso, const struct provenance *found,
				    struct text *cause)
{
	if (dso->guest_root) {
		text_puts(
			cause,
			"missing: no option gives the symbols of this guest's kernel and modules");
		return "pass its /proc/kallsyms with --guestkallsyms, or mount its files at DIR/PID and pass --guestmount DIR";
	}
	switch (dso->kind) {
	case DSO_KERNEL:
		text_puts(cause,
			  "missing: no kallsyms or vmlinux of the recorded kernel was found");
		return "pass its /proc/kallsyms with --kallsyms or its vmlinux with -k, " BRING_FILES;
	case DSO_MODULE:
		text_puts(cause,
			  "missing: there is neither a file nor a kallsyms of this build and load");
		return "pass a /proc/kallsyms saved while it was loaded with --kallsyms, " BRING_FILES;
	case DSO_VDSO:
		text_puts(cause, "missing: ~/.debug has no copy of the recorded kernel's vdso");
		return "record without -N, as the user who reports, " BRING_FILES;
	default:
		if (!dso->build_id.size && !dso->note && ends_with(dso->name, " (deleted)")) {
			text_printf(cause,
				    "missing: %s was gone before the recorder could identify it",
				    dso->name);
			return "report while the process runs, or record with perfx-record; or put the build that ran under a folder, at that path with its \" (deleted)\", and pass the folder with --symfs";
		}
		text_printf(cause,
			    "missing: %s was deleted, or is in a container or on another machine",
			    found->path);
		return "put the file back, record with perfx-record, " BRING_FILES;
	}
}

static const char *describe_stripped(const struct dso *dso, const struct provenance *found,
				     struct text *cause)
{
	if (dso->kind == DSO_VDSO) {
		text_puts(
			cause,
			"vdso: it names only its entry points, and these samples are in its helpers");
		return "none is needed: this is time spent reading the clock";
	}
	if (found->damaged) {
		text_printf(cause, "damaged: %s is cut or corrupt, so its symbols cannot be read",
			    found->damaged);
		return "install or copy that file again";
	}
	text_printf(cause, "stripped: %s has no symbol table, and no debug file was found",
		    found->path);
	return "install its -dbgsym or -debuginfo package, set DEBUGINFOD_URLS, or keep the symbols when building";
}

static const char *describe_other_build(const struct provenance *found, struct text *cause)
{
	text_printf(
		cause,
		"build id differs: %s was rebuilt or upgraded, or a container had its own; it has %s, the recording %s",
		found->path, found->found_id.size ? build_id_name(&found->found_id).hex : "none",
		build_id_name(&found->id).hex);
	return "record again, or put the recorded build under a folder and pass that with --symfs";
}

static const char *describe_replaced(const struct dso *dso, struct text *cause)
{
	bool is_local = dso->first_map.is_local;

	text_printf(cause, "replaced: %s is not the file that ran: %s, and %s", dso->name,
		    is_local ? "it was changed or rebuilt, or a container had its own" :
			       "that was on another machine",
		    dso->build_id.size ? "the listed build id may not be that one's" :
					 "there is no build id to find that one by");
	if (!is_local && !dso->note)
		return "if this machine has the same builds, pass --symfs /; " BRING_FILES;
	if (dso->id_scope == ID_OF_MAPPING || dso->note)
		return "put the build that ran under a folder and pass that with --symfs; or record without -N, and do not overwrite the file in place meanwhile";
	return "put the build that ran under a folder and pass that with --symfs; or record with perfx-record, to a file and without -B";
}

const char *describe_gap(const struct debug_gap *gap, struct text *cause)
{
	text_debug_gap(cause, gap);
	if (gap->kind == GAP_SPLIT_MISSING)
		return "put the .dwo files back or beside the program, or pack them into PROGRAM.dwp";
	if (gap->kind == GAP_SHARED_MISSING)
		return "install the debug package that has it, or set DEBUGINFOD_URLS";
	return "install or copy that file again; if it is whole, build with -gdwarf-5";
}

const char *describe_cause(struct symbols *symbols, const struct dso *dso, struct text *cause)
{
	const struct provenance *found = dso ? symbols_provenance(symbols, dso) : NULL;

	if (!found) {
		text_puts(cause, "not mapped: no record says what was at these addresses");
		return "if records were lost, record with a larger -m; for a running process, raise --proc-map-timeout; for the kernel, record as root";
	}
	if (dso->kind == DSO_JIT)
		return describe_jit(symbols, dso, found, cause);
	if (dso->may_be_generated && !found->code && !dso->build_id.size && !dso->note)
		return describe_unnamed_file(symbols, dso, cause);
	switch (found->problem) {
	case PROBLEM_MISSING:
		return describe_missing(dso, found, cause);
	case PROBLEM_STRIPPED:
		return describe_stripped(dso, found, cause);
	case PROBLEM_BUILD_ID:
		return describe_other_build(found, cause);
	case PROBLEM_REPLACED:
	case PROBLEM_STALE:
		return describe_replaced(dso, cause);
	case PROBLEM_REUSED:
		text_printf(
			cause,
			"reused addresses: %s gives them to several functions, at times that are not by the recording's clock",
			found->path);
		return "record with -k monotonic";
	case PROBLEM_UNREADABLE:
	case PROBLEM_SPECIAL_FILE:
		return describe_unreadable(found, cause);
	case PROBLEM_FORMAT:
		text_printf(cause, "unknown format: %s is not %s", found->path,
			    dso->kind == DSO_KERNEL ? "kallsyms or a vmlinux" : "an ELF file");
		return "put the right file in its place, " BRING_FILES;
	case PROBLEM_HIDDEN:
		text_printf(cause, "kallsyms hidden: every address in %s is zero", found->path);
		return "report as root or with kernel.kptr_restrict=0, or pass root's copy of it with --kallsyms";
	case PROBLEM_CHANGED:
		text_printf(cause, "overwritten: %s changed while it was being read", found->path);
		return "put the recorded build back, or under a folder that you pass with --symfs";
	case PROBLEM_NO_FILE:
		text_puts(cause, "anonymous memory: it was not executable when it was mapped");
		return "if records were lost, record with a larger -m";
	case PROBLEM_NONE:
		break;
	}
	if (dso->kind == DSO_USER && found->debug && !found->code) {
		text_printf(
			cause,
			"missing: %s is gone or another build, and its debug file does not say where its code lay",
			dso->name);
		return "put the recorded build back, or under a folder that you pass with --symfs";
	}
	text_puts(cause, "between symbols: the symbol table does not cover these addresses");
	return "give assembler functions .type and .size, and do not discard local symbols when linking";
}
