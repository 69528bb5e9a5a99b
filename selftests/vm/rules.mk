# SPDX-License-Identifier: GPL-2.0
#
# make vm-run SCRIPT=file, and make vm-shell. Documentation/testing.rst lists
# the variables; each stands for an option of selftests/vm/run.

KERNEL ?= $(if $(filter 1,$(HYBRID)),arm64,6.1)
VM_BUILD = $(BUILD)/vm/$(KERNEL)

# $(ARM64_MAKE) TARGET builds the programs of TARGET for arm64, in a folder of their own.
ARM64_BUILD = $(BUILD)/arm64
ARM64_MAKE = cc=$$(scripts/get-cross cc) && $(SUBMAKE) BUILD=$(ARM64_BUILD) CC="$$cc" \
	CC32="$$(scripts/get-cross cc32)" AR="$$(scripts/get-cross ar)" \
	PKG_CONFIG="$$(scripts/get-cross pkg-config)"

# The same for whichever machine KERNEL is for.
GUEST_IS_ARM64 = $(filter arm64%,$(KERNEL))
GUEST_BUILD = $(if $(GUEST_IS_ARM64),$(ARM64_BUILD),$(BUILD))
GUEST_MAKE = $(if $(GUEST_IS_ARM64),$(ARM64_MAKE),$(SUBMAKE))

.PHONY: user module test-modules vm-modules vm-ready vm-run vm-shell demo

# The recipe reads each value from its environment, so that any text is safe.
vm_option = $(if $(value $(1)),--$(2) "$$$(1)")

VM_RUN = selftests/vm/run --kernel $(KERNEL) \
	$$(find $(VM_BUILD) -maxdepth 1 -name '*.ko' -printf '--module %p ') \
	$(foreach tool,perfx-read perfx-record,--file $(GUEST_BUILD)/$(tool):/usr/bin/$(tool)) \
	$(addprefix --file ,$(FILES)) $(addprefix --env ,$(VARS)) \
	$(call vm_option,OUT,out) $(call vm_option,LOG,log) $(call vm_option,CPUS,cpus) \
	$(call vm_option,MEMORY,memory) $(call vm_option,TIMEOUT,timeout) \
	$(call vm_option,APPEND,append) $(call vm_option,ICOUNT,icount) \
	$(call vm_option,KASLR,kaslr) $(call vm_option,LOAD,load) \
	$(call vm_option,MODULE_ARGS,module-args) $(call vm_option,WITH_PERF,perf) \
	$(call vm_option,PARALLEL,parallel) $(call vm_option,ALLOW,allow) \
	$(call vm_option,HYBRID,hybrid) $(call vm_option,QEMU_ARGS,qemu-args)

# The headers export that PATH too, but make 4.3 keeps it from kbuild's compiler probes.
vm-modules:
	@mkdir -p $(VM_BUILD)
	+@kernel=$$(scripts/get-kernel $(KERNEL)) && PATH="$$kernel/bin:$$PATH" $(SUBMAKE) \
		module test-modules KDIR="$$kernel/build" BUILD=$(VM_BUILD) >&2

# A second make, because the first read its flags before the libraries were there.
vm-ready:
	@scripts/install-deps build vm $(if $(GUEST_IS_ARM64),vm-arm64)
	+@$(GUEST_MAKE) user >&2
	+@$(SUBMAKE) vm-modules

vm-run: vm-ready
	@$(VM_RUN) "$$SCRIPT"

vm-shell: vm-ready
	@$(VM_RUN)

demo: vm-ready
	@PERFX_BUILD=$(BUILD) selftests/vm/demo $(or $(OUT),$(BUILD)/demo) $(VM_RUN)

ifneq ($(filter vm-run,$(MAKECMDGOALS)),)
ifeq ($(SCRIPT),)
$(error name the script to run: make vm-run SCRIPT=file [KERNEL=6.1] [OUT=dir])
endif
endif
