// SPDX-License-Identifier: GPL-2.0
#include "stream/guests.h"

#include <sys/stat.h>

#include "base/file.h"
#include "machine/guest.h"
#include "stream/kernel-fit.h"
#include "symbols/listing.h"

struct guest_state {
	struct guest *guest;
	const struct dso *fitted; /* the image that its maps were last fitted to */
};

/* "NAME SIZE USERS DEPENDENTS STATE ADDRESS" */
static void add_listed_module(struct guests *guests, struct guest *guest, const char *line)
{
	const char *address = strstr(line, " 0x"), *size = strchr(line, ' ');
	struct mapping module = {};
	char *name;

	if (!address || !size)
		return;
	module.map.start = strtoull(address, NULL, 16);
	module.map.end = module.map.start + strtoull(size, NULL, 10);
	if (!module.map.start ||
	    space_find(&guest->machine.kernel.layers[LAYER_MODULES], module.map.start))
		return;
	name = xasprintf("[%.*s]", (int)(size - line), line);
	module.name = name;
	guest_add_map(guest, guests->host, &module);
	free(name);
}

static void add_listed_modules(struct guests *guests, struct guest *guest)
{
	struct listing rest, line;
	struct text text = {};

	read_file(guests->options->modules, &text);
	for (rest = listing_of(&text); listing_take_line(&rest, &line);)
		add_listed_module(guests, guest, line.at);
	text_free(&text);
}

static struct guest_state *add_guest(struct guests *guests, s32 pid, const char *root)
{
	struct guest_state *state = xcalloc(1, sizeof(*state));

	state->guest = guest_new(guests->host, pid, root);
	vec_push(&guests->list, state);
	table_put(&guests->by_pid, (u32)pid, state);
	return state;
}

static bool is_listed(const struct guests *guests, s32 pid)
{
	char *name = xasprintf(GUEST_KERNEL_PREFIX ".%d]", pid);
	bool listed = dsos_guest_build_id(&guests->host->dsos, pid, name).size;

	free(name);
	return listed;
}

static struct guest_state *guest_of(struct guests *guests, s32 pid)
{
	const struct guest_options *options = guests->options;
	struct guest_state *state = table_get(&guests->by_pid, (u32)pid);
	struct stat st;
	char *root;

	if (state)
		return state;
	root = options->mount && pid > 0 ? xasprintf("%s/%d", options->mount, pid) : NULL;
	if (root && !stat(root, &st) && S_ISDIR(st.st_mode)) {
		state = add_guest(guests, pid, root);
	} else if (options->code || is_listed(guests, pid)) {
		state = add_guest(guests, pid, "");
	} else {
		state = table_get(&guests->by_pid, DEFAULT_GUEST_PID) ?:
				add_guest(guests, DEFAULT_GUEST_PID, "");
		table_put(&guests->by_pid, (u32)pid, state);
	}
	free(root);
	return state;
}

void guests_add_map(struct guests *guests, const struct record *record)
{
	struct mapping mapping = mapping_of(record->stored.header);

	guest_add_map(guest_of(guests, (s32)mapping.pid)->guest, guests->host, &mapping);
}

static void fit(struct guests *guests, struct guest_state *state)
{
	struct kernel *kernel = &state->guest->machine.kernel;

	state->fitted = kernel_dso(kernel);
	kernel_fit_guest(kernel, &guests->host->dsos, guests->symbols);
	if (guests->options->modules && !*state->fitted->guest_root)
		add_listed_modules(guests, state->guest);
}

void guests_init_sample(struct guests *guests, struct sample *sample, const struct record *record)
{
	struct guest_state *state = guest_of(guests, record->pid);
	struct machine *machine = &state->guest->machine;
	bool shares_code = guests->options->code;
	const struct thread *runner = machine_find_thread(guests->host, record->pid);

	if (state->fitted != kernel_dso(&machine->kernel))
		fit(guests, state);
	sample_init(sample, machine,
		    machine_thread(machine, record->pid, shares_code ? record->pid : record->tid),
		    record);
	sample->revisions = guests->host->revisions;
	sample->in_guest = true;
	if (shares_code && runner)
		sample->user = &runner->process->space;
}

void guests_free(struct guests *guests)
{
	vec_for_each(state, &guests->list) {
		guest_free((*state)->guest);
		free(*state);
	}
	vec_free(&guests->list);
	table_free(&guests->by_pid);
}
