// SPDX-License-Identifier: GPL-2.0
/*
 * A driver that is rebuilt and loaded again usually gets its old address, and its init functions
 * are freed within moments. So names are dated, and are learnt before their code goes.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "code.h"
#include "compat.h"

/* The kernel searches all of a module's symbols for each, so the cost is quadratic. */
#define LARGEST_LEARNT SZ_1M
#define FUNCTION_ALIGN 16

static u64 now(void)
{
	u64 time;

	preempt_disable();
	time = local_clock();
	preempt_enable();
	return time;
}

static void add_module(struct perfx_names *names, const struct module *module, u64 since)
{
	char name[MODULE_NAME_LEN + 2];

	snprintf(name, sizeof(name), "[%s]", module->name);
	perfx_names_add_range(names, PERFX_CODE_MODULE, name,
			      (unsigned long)perfx_text_start(module), perfx_text_size(module),
			      since);
	if (READ_ONCE(module->state) == MODULE_STATE_COMING)
		perfx_names_add_range(names, PERFX_CODE_BLANK, "",
				      (unsigned long)perfx_init_text_start(module),
				      perfx_init_text_size(module), since);
}

static int on_module(struct notifier_block *watcher, unsigned long state, void *data)
{
	struct perfx_code *code = container_of(watcher, struct perfx_code, watcher);
	const struct module *module = data;

	mutex_lock(&code->lock);
	/* One that was on its way in when we began is first seen when it is live. */
	if (state != MODULE_STATE_GOING)
		add_module(&code->names, module, now());
	if (state != MODULE_STATE_COMING) {
		code->sweep(code);
		perfx_names_end_range(&code->names, (unsigned long)perfx_init_text_start(module),
				      perfx_init_text_size(module), now());
	}
	if (state == MODULE_STATE_GOING)
		perfx_names_end_range(&code->names, (unsigned long)perfx_text_start(module),
				      perfx_text_size(module), now());
	mutex_unlock(&code->lock);
	return NOTIFY_OK;
}

/* The list of modules is not exported, but each has a kobject in the same set as ours. */
static void for_each_module(void (*visit)(const struct module *module, void *context),
			    void *context)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const struct module_kobject *each;

	if (!modules)
		return;
	spin_lock(&modules->list_lock);
	list_for_each_entry(each, &modules->list, kobj.entry) {
		if (each->mod && READ_ONCE(each->mod->state) < MODULE_STATE_GOING)
			visit(each->mod, context);
	}
	spin_unlock(&modules->list_lock);
}

static void add_loaded_module(const struct module *module, void *names)
{
	add_module(names, module, 0);
}

struct module_search {
	unsigned long address;
	unsigned long start[2]; /* of its text, and its init text */
	unsigned long size[2];
};

static void match_module(const struct module *module, void *context)
{
	struct module_search *search = context;

	if (!within_module(search->address, module))
		return;
	search->start[0] = (unsigned long)perfx_text_start(module);
	search->size[0] = perfx_text_size(module);
	search->start[1] = (unsigned long)perfx_init_text_start(module);
	search->size[1] = perfx_init_text_size(module);
}

static void learn_range(struct perfx_names *names, unsigned long start, unsigned long size)
{
	const struct perfx_code_record *function;
	unsigned long at = start;

	while (size <= LARGEST_LEARNT && at - start < size) {
		function = perfx_names_learn(names, at);
		at = max_t(u64, at + 1,
			   function ? function->start + function->len : at + FUNCTION_ALIGN);
		cond_resched();
	}
}

void perfx_code_learn_module(struct perfx_code *code, unsigned long address)
{
	struct module_search search = { .address = address };

	lockdep_assert_held(&code->lock);
	for_each_module(match_module, &search);
	learn_range(&code->names, search.start[0], search.size[0]);
	learn_range(&code->names, search.start[1], search.size[1]);
}

struct perfx_shelf *perfx_code_copy(const struct perfx_code *code)
{
	struct perfx_shelf *copy = NULL;
	unsigned int resets;

	/* A reset takes a shelf that has filled up, so this ends. */
	do {
		kvfree(copy);
		/* Pairs with the first barrier in perfx_names_forget(). */
		resets = smp_load_acquire(&code->names.resets);
		copy = perfx_shelf_copy(code->names.shelf);
		smp_rmb(); /* pairs with the second */
	} while (resets != READ_ONCE(code->names.resets));
	return copy;
}

int perfx_code_init(struct perfx_code *code)
{
	int err;

	mutex_init(&code->lock);
	err = perfx_names_init(&code->names, PERFX_CODE_SIZE);
	if (err)
		return err;

	/* First, so that none goes unseen once it is listed. */
	code->watcher.notifier_call = on_module;
	register_module_notifier(&code->watcher);
	mutex_lock(&code->lock);
	for_each_module(add_loaded_module, &code->names);
	mutex_unlock(&code->lock);
	return 0;
}

void perfx_code_exit(struct perfx_code *code)
{
	if (code->watcher.notifier_call)
		unregister_module_notifier(&code->watcher);
	perfx_names_free(&code->names);
}
