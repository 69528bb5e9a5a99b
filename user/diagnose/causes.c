// SPDX-License-Identifier: GPL-2.0
#include "diagnose/causes.h"

#define BRING_FILES "or run 'perfx-read archive' where it was recorded and use that with --symfs"

static const char *describe_jit(const struct provenance *found, struct text *cause)
{
	if (found->problem == PROBLEM_NONE) {
		text_printf(cause, "incomplete JIT map: %s does not list these addresses",
			    found->path);
		return "let the process exit before reporting, and see that the map is from this run";
	}
	text_printf(cause, "no JIT map: the code was generated at run time, and %s %s", found->path,
		    found->problem == PROBLEM_MISSING ? "does not exist" : "lists no functions");
	return "have the runtime write one: node --perf-basic-prof, python -X perf, java -XX:+DumpPerfMapAtExit, DOTNET_PerfMapEnabled=1";
}

static const char *describe_missing(const struct dso *dso, const struct provenance *found,
				    struct text *cause)
{
	switch (dso->kind) {
	case DSO_KERNEL:
		text_puts(cause,
			  "missing: no kallsyms or vmlinux of the recorded kernel was found");
		return "pass its /proc/kallsyms with --kallsyms or its vmlinux with -k, " BRING_FILES;
	case DSO_MODULE:
		text_puts(cause, "missing: neither the module's file nor kallsyms has its symbols");
		return "pass a /proc/kallsyms saved while it was loaded with --kallsyms, " BRING_FILES;
	case DSO_VDSO:
		text_puts(cause, "missing: ~/.debug has no copy of the recorded kernel's vdso");
		return "record without -N, as the user who reports, " BRING_FILES;
	default:
		text_printf(cause, "missing: %s was deleted or is on another machine", found->path);
		return "put the file back, " BRING_FILES;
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
	text_printf(cause, "stripped: %s has no symbol table, and no debug file was found",
		    found->path);
	return "install its -dbgsym or -debuginfo package, set DEBUGINFOD_URLS, or keep the symbols when building";
}

static const char *describe_other_build(const struct provenance *found, struct text *cause)
{
	text_printf(
		cause, "build id differs: %s was rebuilt or upgraded; it has %s, the recording %s",
		found->path, found->found_id.size ? build_id_name(&found->found_id).hex : "none",
		build_id_name(&found->id).hex);
	return "record again, or put the recorded build under a folder and pass that with --symfs";
}

const char *describe_cause(struct symbols *symbols, const struct dso *dso, struct text *cause)
{
	const struct provenance *found = dso ? symbols_provenance(symbols, dso) : NULL;

	if (!found) {
		text_puts(cause, "not mapped: no record says what was at these addresses");
		return "if records were lost, record with a larger -m; for a running process, raise --proc-map-timeout; for the kernel, record as root";
	}
	if (dso->kind == DSO_JIT && found->problem != PROBLEM_UNREADABLE &&
	    found->problem != PROBLEM_SPECIAL_FILE)
		return describe_jit(found, cause);
	switch (found->problem) {
	case PROBLEM_MISSING:
		return describe_missing(dso, found, cause);
	case PROBLEM_STRIPPED:
		return describe_stripped(dso, found, cause);
	case PROBLEM_BUILD_ID:
		return describe_other_build(found, cause);
	case PROBLEM_UNREADABLE:
		text_printf(cause, "unreadable: %s: %s", found->path, strerror(found->errnum));
		return "report as a user who may read it, " BRING_FILES;
	case PROBLEM_SPECIAL_FILE:
		text_printf(cause,
			    "not a file: %s is a FIFO, a device or a folder, and was not opened",
			    found->path);
		return "put a copy of the recorded file under a folder and pass that with --symfs";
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
	text_puts(cause, "between symbols: the symbol table does not cover these addresses");
	return "give assembler functions .type and .size, and do not discard local symbols when linking";
}
