# SPDX-License-Identifier: GPL-2.0
#
# The tools. For a checked build: make user BUILD=build/asan SANITIZE=address,undefined

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WERROR ?= -Werror

USER_PACKAGES := libelf libdw libtraceevent libzstd zlib libdeflate liblzma
USER_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERFX_VERSION='"$(VERSION)"' -Iuser -I. \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(USER_PACKAGES) 2>/dev/null))
USER_CFLAGS := -std=gnu11 -pthread -fno-strict-aliasing -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes $(WERROR)
# The library is linked from the same objects.
USER_CFLAGS += -fPIC -fvisibility=hidden -ftls-model=initial-exec
USER_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(USER_PACKAGES)) -liberty -lm -ldl
ifdef SANITIZE
USER_CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
# The only fence pairs with the kernel, which ThreadSanitizer does not see anyway.
USER_CFLAGS += $(if $(filter thread,$(SANITIZE)),-Wno-tsan)
endif

USER_SOURCES := $(sort $(filter-out user/api/%,$(wildcard user/*/*.c user/*/*/*.c)))
USER_OBJECTS := $(USER_SOURCES:%.c=$(BUILD)/%.o)
USER_MAINS := $(filter %-main.o,$(USER_OBJECTS))
USER_FRONT := $(BUILD)/user/cmd/front.o
USER_TOOLS := $(USER_MAINS:$(BUILD)/user/cmd/%-main.o=$(BUILD)/perfx-%)
USER_ARCHIVE := $(BUILD)/user/tools.a

.PHONY: user user-libraries user-flags
user: $(USER_TOOLS) $(BUILD)/perfx

user-libraries:
	@$(PKG_CONFIG) --exists $(USER_PACKAGES) || { \
		echo "perfx needs pkg-config and the headers of $(USER_PACKAGES), capstone, ncurses and libiberty;" \
			"'make test' installs them on Debian" >&2; exit 1; }

user-flags:
	@printf '%s\n' -std=gnu11 $(USER_CPPFLAGS) -I$(BUILD)/include -isystem $(PYTHON_INCLUDE)

$(BUILD)/user/%.o: user/%.c user/rules.mk | user-libraries
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_CPPFLAGS) $(CPPFLAGS) $(USER_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/user/views/page/flame.o: user/views/page/flame.html user/views/page/flame.css
$(BUILD)/user/views/page/bundle.o: $(wildcard user/views/page/script/*.js)
$(BUILD)/user/views/handlers/handlers.o: user/views/handlers/prelude.py
$(BUILD)/user/views/handlers/starter.o: user/views/handlers/starter.py

$(USER_ARCHIVE): $(filter-out $(USER_MAINS) $(USER_FRONT),$(USER_OBJECTS))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(USER_TOOLS): $(BUILD)/perfx-%: $(BUILD)/user/cmd/%-main.o
$(BUILD)/perfx: $(USER_FRONT)

$(USER_TOOLS) $(BUILD)/perfx: $(USER_ARCHIVE)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(USER_ARCHIVE) $(USER_LIBS) -o $@

-include $(USER_OBJECTS:.o=.d)
