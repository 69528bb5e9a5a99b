# SPDX-License-Identifier: GPL-2.0
#
# libperfx, and the module of the Python package, which has a copy of it inside.

LIBRARY_SONAME := libperfx.so.0
LIBRARY_FILE := libperfx.so.$(VERSION)
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard user/api/*.c)))
LIBRARY_PARTS := $(BUILD)/user/api/parts.a
LIBRARY_HEADER := $(BUILD)/include/perfx/libperfx.h
LIBRARY_LINK = $(CC) $(USER_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared \
	-Wl,--wrap=free,--wrap=close,-Bsymbolic-functions

PYTHON ?= /usr/bin/python3
PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard user/api/python/*.c)))
PYTHON_PACKAGE := $(BUILD)/python/perfx
PYTHON_FILES := $(patsubst user/api/python/%,$(BUILD)/python/%, \
	$(wildcard $(addprefix user/api/python/perfx/,*.py *.pyi py.typed)))

.PHONY: library python
user: library
library: $(BUILD)/libperfx.so $(LIBRARY_HEADER)
python: $(PYTHON_PACKAGE)/_native.abi3.so $(PYTHON_FILES)

# Nothing that prints, forks or catches signals is even at hand.
$(LIBRARY_PARTS): $(filter-out $(addprefix $(BUILD)/user/,annotate/% capture/% views/% cmd/% \
		trace/printer.o trace/contain.o symbols/elf/vdso32.o),$(USER_OBJECTS))
	@rm -f $@
	@mkdir -p $(@D)
	@$(AR) qcsT $@ $^

$(BUILD)/$(LIBRARY_FILE): $(LIBRARY_OBJECTS) $(LIBRARY_PARTS) user/api/libperfx.map
	@echo "  LINK    $@"
	@$(LIBRARY_LINK) $(if $(SANITIZE),,-z defs) $(filter-out %.map,$^) $(USER_LIBS) \
		-Wl,-soname,$(LIBRARY_SONAME),--version-script,$(filter %.map,$^) -o $@

$(BUILD)/libperfx.so: $(BUILD)/$(LIBRARY_FILE)
	@ln -sf $(LIBRARY_FILE) $(BUILD)/$(LIBRARY_SONAME)
	@ln -sf $(LIBRARY_SONAME) $@

$(LIBRARY_HEADER): user/api/libperfx.h
	@install -D -m 644 $< $@

$(PYTHON_OBJECTS): USER_CPPFLAGS += -isystem $(PYTHON_INCLUDE)

$(PYTHON_PACKAGE)/_native.abi3.so: $(PYTHON_OBJECTS) $(LIBRARY_OBJECTS) $(LIBRARY_PARTS) \
		user/api/python/module.map
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LIBRARY_LINK) $(filter-out %.map,$^) $(USER_LIBS) \
		-Wl,--version-script,$(filter %.map,$^) -o $@

$(PYTHON_FILES): $(BUILD)/python/%: user/api/python/%
	@install -D -m 644 $< $@

-include $(LIBRARY_OBJECTS:.o=.d) $(PYTHON_OBJECTS:.o=.d)
