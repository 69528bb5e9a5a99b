# SPDX-License-Identifier: GPL-2.0
#
# make install and uninstall, with DESTDIR and PREFIX; make deb.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/perfx
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
RST2MAN ?= $(firstword $(shell command -v rst2man; command -v rst2man.py))

INSTALL_TOOLS := perfx perfx-read perfx-record
INSTALL_HEADERS := uapi/perfx.h uapi/perfx_filter.h uapi/perfx_flight.h kmod/perfx_driver.h
INSTALL_DOCS := README $(wildcard Documentation/*.rst)
MAN_PAGES := $(patsubst Documentation/man/%.rst,$(BUILD)/man/%.1, \
	$(wildcard Documentation/man/*.rst))
DKMS_DIR = $(DESTDIR)/usr/src/perfx-$(VERSION)

.PHONY: man install install-man install-dkms uninstall deb check-install

$(BUILD)/man/%.1: Documentation/man/%.rst
	@mkdir -p $(@D)
	$(or $(RST2MAN),$(error man pages need rst2man: install python3-docutils)) --halt=warning $< $@

man: $(MAN_PAGES)

install-man: $(MAN_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $^

install: user $(if $(RST2MAN),install-man)
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(addprefix $(BUILD)/,$(INSTALL_TOOLS))
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/perfx" $(INSTALL_HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(INSTALL_DOCS)
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/perfx-read"
	ln -sf perfx-read "$(DESTDIR)$(COMPLETIONDIR)/perfx-record"
	ln -sf perfx-read "$(DESTDIR)$(COMPLETIONDIR)/perfx"
	$(if $(RST2MAN),,@echo "perfx: the man pages were left out: install python3-docutils" >&2)

# remove_from DIR, FILES: the files of those names in that installed folder.
remove_from = rm -f $(foreach file,$(notdir $(2)),"$(DESTDIR)$(1)/$(file)")

uninstall:
	$(call remove_from,$(BINDIR),$(INSTALL_TOOLS))
	$(call remove_from,$(COMPLETIONDIR),$(INSTALL_TOOLS))
	$(call remove_from,$(MANDIR)/man1,$(MAN_PAGES))
	$(call remove_from,$(INCLUDEDIR)/perfx,$(INSTALL_HEADERS))
	$(call remove_from,$(DOCDIR),$(INSTALL_DOCS))
	rmdir "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(INCLUDEDIR)/perfx" 2>/dev/null || true

# The module's source, where DKMS looks for it. The package build adds dkms.conf.
install-dkms:
	mkdir -p "$(DKMS_DIR)"
	cp --parents $(filter-out selftests/%,$(KMOD_SOURCES)) "$(DKMS_DIR)"

deb:
	@scripts/install-deps build docs deb
	@packaging/build-deb $(VERSION) $(BUILD)/deb

check-install: deb vm-ready
	@packaging/check-install $(VERSION) $(BUILD)/deb
