# SPDX-License-Identifier: GPL-2.0
#
# make install and uninstall, with DESTDIR and PREFIX; make deb.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/perfx
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
RST2MAN ?= $(firstword $(shell command -v rst2man; command -v rst2man.py))

INSTALL_TOOLS := perfx perfx-read perfx-record
INSTALL_HEADERS := uapi/perfx.h uapi/perfx_filter.h uapi/perfx_flight.h kmod/perfx_driver.h
INSTALL_EXAMPLES := $(wildcard user/api/examples/*.c)
LIBRARY_CALLS = $(shell grep -o 'perfx_[a-z_]*' user/api/libperfx.map)
INSTALL_DOCS := README $(wildcard Documentation/*.rst Documentation/*.png)
MAN_PAGES := $(patsubst Documentation/man/%.rst,$(BUILD)/man/%.1, \
	$(wildcard Documentation/man/perfx*.rst))
DKMS_DIR = $(DESTDIR)/usr/src/perfx-$(VERSION)

.PHONY: man install install-library install-tools install-man install-dkms uninstall deb check-install

make_man = $(or $(RST2MAN),$(error man pages need rst2man: install python3-docutils)) --halt=warning

$(BUILD)/man/%.1: Documentation/man/%.rst
	@mkdir -p $(@D)
	$(make_man) $< $@

$(BUILD)/man/%.3: Documentation/man/%.rst
	@mkdir -p $(@D)
	$(make_man) $< $@

man: $(MAN_PAGES) $(BUILD)/man/libperfx.3

install-man: man
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man3" $(BUILD)/man/libperfx.3
	@for call in $(LIBRARY_CALLS); do ln -sf libperfx.3 "$(DESTDIR)$(MANDIR)/man3/$$call.3"; done

install: install-tools install-library $(if $(RST2MAN),install-man)
	$(if $(RST2MAN),,@echo "perfx: the man pages were left out: install python3-docutils" >&2)

install-library: library
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(LIBRARY_FILE)
	ln -sf $(LIBRARY_FILE) "$(DESTDIR)$(LIBDIR)/$(LIBRARY_SONAME)"
	ln -sf $(LIBRARY_SONAME) "$(DESTDIR)$(LIBDIR)/libperfx.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/perfx" $(LIBRARY_HEADER)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(INSTALL_EXAMPLES)
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		user/api/libperfx.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/libperfx.pc"
	@# Or programs would not find it in /usr/local/lib.
	$(if $(DESTDIR),,-@[ "$$(id -u)" != 0 ] || ! /sbin/ldconfig -vNX 2>/dev/null | \
		grep -q '^$(LIBDIR):' || /sbin/ldconfig)

install-tools: user
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(addprefix $(BUILD)/,$(INSTALL_TOOLS))
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/perfx" $(INSTALL_HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(INSTALL_DOCS)
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/perfx-read"
	ln -sf perfx-read "$(DESTDIR)$(COMPLETIONDIR)/perfx-record"
	ln -sf perfx-read "$(DESTDIR)$(COMPLETIONDIR)/perfx"

# remove_from DIR, FILES: the files of those names in that installed folder.
remove_from = rm -f $(foreach file,$(notdir $(2)),"$(DESTDIR)$(1)/$(file)")

uninstall:
	$(call remove_from,$(BINDIR),$(INSTALL_TOOLS))
	$(call remove_from,$(COMPLETIONDIR),$(INSTALL_TOOLS))
	$(call remove_from,$(MANDIR)/man1,$(MAN_PAGES))
	$(call remove_from,$(INCLUDEDIR)/perfx,$(INSTALL_HEADERS) $(LIBRARY_HEADER))
	@$(call remove_from,$(MANDIR)/man3,$(addsuffix .3,libperfx $(LIBRARY_CALLS)))
	$(call remove_from,$(LIBDIR),$(LIBRARY_FILE) $(LIBRARY_SONAME) libperfx.so)
	$(call remove_from,$(LIBDIR)/pkgconfig,libperfx.pc)
	$(call remove_from,$(DOCDIR)/examples,$(INSTALL_EXAMPLES))
	$(call remove_from,$(DOCDIR),$(INSTALL_DOCS))
	rmdir "$(DESTDIR)$(DOCDIR)/examples" "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(INCLUDEDIR)/perfx" 2>/dev/null || true

# The module's source, where DKMS looks for it. The package build adds dkms.conf.
install-dkms:
	mkdir -p "$(DKMS_DIR)"
	cp --parents $(filter-out selftests/%,$(KMOD_SOURCES)) "$(DKMS_DIR)"

deb:
	@scripts/install-deps build docs deb
	@packaging/build-deb $(VERSION) $(BUILD)/deb

check-install: deb vm-ready
	@packaging/check-install $(VERSION) $(BUILD)/deb
