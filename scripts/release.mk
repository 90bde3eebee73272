# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make dist            build/ringside-VERSION.tar.gz
#   make deb             Debian packages, in build/deb/
#   make check-abi       compares the library and the plugins' interface with tests/abi/
#   make update-abi      writes those dumps anew
#   make check-tarball, check-clone, check-deb   install from each, and use what is installed
#   make check-32bit     the tests, in an i386 chroot
#   make check-chroot    the tests, in a chroot of any SUITE and ARCHITECTURE

.PHONY: dist deb check-abi update-abi check-tarball check-clone check-deb check-32bit check-chroot

RELEASE := ringside-$(VERSION)
TARBALL := $(BUILD)/$(RELEASE).tar.gz
DEB_BUILD := $(BUILD)/deb
SUITE ?= bookworm
ARCHITECTURE ?= $(shell dpkg --print-architecture)

# Runs a command that builds another tree, without the settings of this one.
APART := env $(addprefix -u ,MAKEFLAGS MFLAGS MAKELEVEL BUILD SANITIZE CC CPPFLAGS CFLAGS LDFLAGS \
	DESTDIR PREFIX bindir libdir includedir datadir mandir)

dist:
	@mkdir -p $(BUILD)
	scripts/dist $(RELEASE) $(TARBALL)

deb: dist
	$(call require,dpkg-buildpackage:dpkg-dev dh:debhelper)
	@[ "$$(dpkg-parsechangelog -S Version)" = $(VERSION) ] || \
		{ echo 'debian/changelog is not for version $(VERSION)' >&2 && false; }
	$(RM) -r $(DEB_BUILD)
	mkdir $(DEB_BUILD)
	tar -xf $(TARBALL) -C $(DEB_BUILD)
	cd $(DEB_BUILD)/$(RELEASE) && $(APART) dpkg-buildpackage --no-sign
	$(RM) -r $(DEB_BUILD)/$(RELEASE)

ABI_DUMPS := $(BUILD)/abi/libringside.abi $(BUILD)/abi/plugin.abi

# A dump has the types of the installed headers alone, and no path outside the tree.
define dump_abi
$(call require,abidw:abigail-tools)
@readelf -S $< | grep -q debug_info || { echo '$< was built without -g' >&2 && false; }
@mkdir -p $(@D)
abidw --headers-dir src/include/ringside --drop-private-types --exported-interfaces-only \
	--drop-undefined-syms --no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs \
	--no-elf-needed --no-parameter-names --type-id-style hash --out-file $@ $<
endef

$(BUILD)/abi/libringside.abi: $(BUILD)/$(SONAME) scripts/release.mk
	$(dump_abi)

$(BUILD)/abi/plugin.abi: $(BUILD)/abi/plugin.so scripts/release.mk
	$(dump_abi)

$(BUILD)/abi/plugin.so: $(call objects,tests/abi/plugin.c)
	@mkdir -p $(@D)
	$(LINK) -shared

check-abi: $(ABI_DUMPS)
	@for dump in $(^F); do \
		abidiff --no-default-suppression tests/abi/$$dump $(BUILD)/abi/$$dump || { \
			echo "The ABI differs from tests/abi/$$dump: see Documentation/hacking.md" >&2; \
			exit 1; }; \
	done

update-abi: $(ABI_DUMPS)
	cp $^ tests/abi/

check-tarball: dist
	$(call require,clang:clang)
	$(APART) tests/release/tarball $(TARBALL)

check-clone:
	$(call require,git:git)
	$(APART) tests/release/clone

check-deb: export DEB_BUILD_OPTIONS := nocheck terse
check-deb: deb
	$(call require,lintian:lintian mmdebstrap:mmdebstrap)
	lintian --fail-on error,warning --tag-display-limit 0 $(DEB_BUILD)/*.changes
	$(APART) tests/release/packages $(DEB_BUILD)

check-32bit: ARCHITECTURE := i386
check-32bit check-chroot: dist
	$(call require,mmdebstrap:mmdebstrap arch-test:arch-test)
	$(APART) tests/release/chroot $(TARBALL) $(SUITE) $(ARCHITECTURE)
