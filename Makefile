# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make            build/ringside, its plugins, and the library
#   make install    honours PREFIX, DESTDIR and libdir; `make uninstall` takes it back
#   make dist, make deb   a tarball and Debian packages; scripts/release.mk has them and their checks
#   make check      the tests; SANITIZE=address,undefined or SANITIZE=thread builds apart
#   make check-sysprof   reads what `import` writes with Sysprof's own library
#   make check-viewers   opens pages and exports in Chromium, pprof, dot and protoc
#   make fuzz       a brief run of each fuzzer; FUZZ="--seconds 600 text" for a long one
#   make lint       formatting, warnings, static analysis and the direction of includes
#   make bench      speed and memory beside trace-cmd
#   make format     rewrites the C files as `make lint` wants them

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
PREFIX ?= /usr/local
bindir ?= $(PREFIX)/bin
libdir ?= $(PREFIX)/lib
includedir ?= $(PREFIX)/include
VERSION := $(shell sed -n 's/.*RS_VERSION "\(.*\)"/\1/p' src/include/ringside/version.h)
SONAME := libringside.so.1

# Optimising at link time makes the command a tenth faster. All else links the objects' plain code.
LTO := -flto=auto -ffat-lto-objects
LTO := $(shell echo 'int main(void) {}' | $(CC) -Werror $(LTO) -x c -o /dev/null - 2>/dev/null && echo $(LTO))
CFLAGS ?= $(if $(SANITIZE),-O1,-O2 $(LTO)) -g

# Installing under another prefix links again, with the build's settings unless it is given others.
SETTINGS := $(addprefix $(BUILD)/settings/,CC CPPFLAGS CFLAGS LDFLAGS LDLIBS)
ifneq ($(filter install,$(MAKECMDGOALS)),)
$(foreach name,$(notdir $(wildcard $(SETTINGS))),$(if $(filter default file undefined,$(origin $(name))), \
	$(eval $(name) := $$(file <$(BUILD)/settings/$(name)))))
endif

# pkg-config module:Debian package
LIBRARIES := glib-2.0:libglib2.0-dev libtraceevent:libtraceevent-dev libzstd:libzstd-dev \
	zlib:zlib1g-dev libelf:libelf-dev libdw:libdw-dev liblzma:liblzma-dev \
	gmodule-no-export-2.0:libglib2.0-dev sqlite3:libsqlite3-dev libarchive:libarchive-dev \
	libtracefs:libtracefs-dev jansson:libjansson-dev
MODULES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))

# $(call require,PROGRAM:PACKAGE ...) stops with the names of the packages that are missing.
lacking = $(foreach pair,$(2),$(shell $(1) $(firstword $(subst :, ,$(pair))) >/dev/null 2>&1 || \
	echo $(lastword $(subst :, ,$(pair)))))
stop_for = $(if $(strip $(1)),$(error missing: $(strip $(1)). On Debian: apt-get install $(strip $(1))))
require = $(call stop_for,$(call lacking,command -v,$(1)))

ifneq ($(filter-out clean dist uninstall uninstall-%,$(or $(MAKECMDGOALS),all)),)
$(call require,$(firstword $(CC)):build-essential $(PKG_CONFIG):pkg-config)
$(call stop_for,$(call lacking,$(PKG_CONFIG) --exists,$(LIBRARIES)))
# libiberty has no pkg-config file.
$(call stop_for,$(shell $(CC) $(CPPFLAGS) -E -include libiberty/demangle.h -x c /dev/null \
	>/dev/null 2>&1 || echo libiberty-dev))
# As system headers, so that our warnings do not apply to them.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES)))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES)) -liberty -lm
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -Isrc/include $(LIBRARY_CFLAGS) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74 \
	'-DRS_PLUGIN_DIR="$(libdir)/ringside"'
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER) -pthread -fPIC -fno-semantic-interposition \
	$(CPPFLAGS) $(CFLAGS)
LINK_PLAIN = $(if $(filter -ffat-lto-objects,$(CFLAGS)),$(if $(filter %/ringside,$@),,-fno-lto))
LINK = $(CC) $(SANITIZER) -pthread $(CFLAGS) $(LINK_PLAIN) $(LDFLAGS) -o $@ $(filter-out %.map,$^) \
	-Wl,--as-needed $(LIBRARY_LIBS) $(LDLIBS)

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
PLUGIN_SOURCES := $(sort $(wildcard plugins/*.c))
HEADERS := $(wildcard src/include/ringside/*.h)
TEST_SOURCES := $(sort $(wildcard tests/*/*.c tests/unit/*/*.c tests/unit/*/*/*.c))
LINTED := $(SOURCES) $(PLUGIN_SOURCES) $(TEST_SOURCES) $(wildcard samples/*/*.c) \
	$(addprefix tests/recording/workload/,burn.c delays.c)
C_FILES := $(LINTED) $(wildcard src/*/*.h src/*/*/*.h tests/*/*.h) tests/sysprof/reader/list_frames.c
SHELL_FILES := $(wildcard .ci/run) scripts/setup scripts/check-includes scripts/embed tests/recording/record \
	$(addprefix tests/recording/,profiles repeat texts snapshot uftrace) $(wildcard samples/cluster/*.sh) \
	scripts/dist $(wildcard tests/release/*) completion/candidates completion/ringside.bash

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
WEB := $(BUILD)/obj/web.o
PLUGINS := $(patsubst %.c,$(BUILD)/%.so,$(PLUGIN_SOURCES))
# The installed library leaves out what only the command uses, and with it SQLite and libtracefs.
SHARED := $(call objects,$(filter-out src/cli/% src/fleet/%,$(SOURCES))) $(WEB)
TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(filter tests/unit/%,$(TEST_SOURCES)))
TEST_SUPPORT := $(call objects,$(filter tests/support/%,$(TEST_SOURCES)))

# GLib's slice allocator would hide leaks and locks from the sanitizers.
export G_SLICE := always-malloc

.PHONY: all install uninstall FORCE check check-sysprof check-threads check-viewers fuzz lint lint-web format bench clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/ringside $(PLUGINS) $(BUILD)/$(SONAME)

$(SETTINGS): export SETTING = $($(@F))
$(SETTINGS): Makefile
	@mkdir -p $(@D)
	@printf '%s\n' "$$SETTING" >$@

$(BUILD)/obj/%.o: %.c Makefile | $(SETTINGS)
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter tests/%,$<),-Itests) -MMD -MP -c -o $@ $<

# A module that starts the work comes last, when the others' constants are there.
modules = $(sort $(filter-out %/main.js,$(wildcard $(1)/*.js))) $(1)/main.js

$(BUILD)/web.c: scripts/embed $(wildcard src/output/web/*/*) Makefile
	@mkdir -p $(@D)
	{ echo '#include "output/web.h"' && $(foreach part,page flame, \
		scripts/embed rs_$(part)_script $(call modules,src/output/web/$(part)) && \
		scripts/embed rs_$(part)_style src/output/web/$(part)/*.css &&) true; } >$@

$(WEB): $(BUILD)/web.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/libringside.a: $(call objects,$(filter-out src/cli/%,$(SOURCES))) $(WEB)
	$(RM) $@
	$(AR) qcs $@ $^

# Plugins find the library's functions in whatever loads them, so the command exports those too.
$(BUILD)/ringside: $(call objects,$(SOURCES)) $(WEB) src/libringside.map
	$(LINK) -Wl,--export-dynamic,--version-script=src/libringside.map

$(BUILD)/$(SONAME): $(SHARED) src/libringside.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=src/libringside.map

$(BUILD)/plugins/%.so: $(BUILD)/obj/plugins/%.o
	@mkdir -p $(@D)
	$(LINK) -shared

# It is built again when the directory that it names changes.
$(BUILD)/obj/src/engine/registry.o: $(BUILD)/libdir
$(BUILD)/libdir: FORCE
	@mkdir -p $(@D)
	@echo '$(libdir)' | cmp -s - $@ || echo '$(libdir)' >$@

install: all install-man install-completion
	install -D -m 755 -t '$(DESTDIR)$(bindir)' $(BUILD)/ringside
	install -D -m 644 -t '$(DESTDIR)$(libdir)' $(BUILD)/$(SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(libdir)/libringside.so'
	install -D -m 644 -t '$(DESTDIR)$(libdir)/ringside' $(PLUGINS)
	install -D -m 644 -t '$(DESTDIR)$(includedir)/ringside' $(HEADERS)
	sed 's|@prefix@|$(PREFIX)|; s|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|; s|@version@|$(VERSION)|' \
		src/ringside.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(libdir)/pkgconfig/ringside.pc'

uninstall: uninstall-man uninstall-completion
	$(RM) '$(DESTDIR)$(bindir)/ringside' \
		$(foreach file,$(SONAME) libringside.so pkgconfig/ringside.pc \
			$(addprefix ringside/,$(notdir $(PLUGINS))),'$(DESTDIR)$(libdir)/$(file)') \
		$(foreach file,$(notdir $(HEADERS)),'$(DESTDIR)$(includedir)/ringside/$(file)')
	-rmdir '$(DESTDIR)$(libdir)/ringside' '$(DESTDIR)$(includedir)/ringside'

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(TEST_SUPPORT) $(BUILD)/libringside.a
	@mkdir -p $(@D)
	$(LINK)

check: all $(TESTS)
	$(call require,$(PYTHON):python3 trace-cmd:trace-cmd perf:linux-perf parallel:parallel zstd:zstd)
	RINGSIDE=$(BUILD)/ringside $(PYTHON) tests/run.py --cli $(TESTS)

check-threads: $(filter $(addprefix %/test_,engine perf_forms perf_order perf_clocks bundle syscap \
	why_properties checkpoints pipeline relay row_threads),$(TESTS))
	$(PYTHON) tests/run.py $^

check-sysprof: $(BUILD)/ringside
	$(call stop_for,$(call lacking,$(PKG_CONFIG) --exists,sysprof-capture-4:libsysprof-4-dev))
	$(CC) $(WARNINGS) $(CFLAGS) -o $(BUILD)/list_frames tests/sysprof/reader/list_frames.c \
		$$($(PKG_CONFIG) --cflags --libs sysprof-capture-4 | sed 's/-I/-isystem /g')
	RINGSIDE=$< LIST_FRAMES=$(BUILD)/list_frames PYTHONPATH=tests/cli \
		$(PYTHON) -B tests/sysprof/check.py

FUZZ_BUILD := build/fuzz

$(BUILD)/fuzzer: $(call objects,$(wildcard tests/fuzz/*.c)) $(TEST_SUPPORT) $(BUILD)/libringside.a
	$(LINK) -fsanitize=fuzzer

fuzz: $(BUILD)/ringside
	$(call require,clang:clang zstd:zstd)
	$(MAKE) CC=clang BUILD=$(FUZZ_BUILD) SANITIZE=fuzzer-no-link,address,undefined $(FUZZ_BUILD)/fuzzer
	$(PYTHON) tests/fuzz/run.py $< $(FUZZ_BUILD)/fuzzer $(FUZZ)

NODE_TOOLS := tests/viewers/node_modules/.bin

$(NODE_TOOLS): tests/viewers/package-lock.json
	$(call require,npm:npm)
	cd tests/viewers && npm ci --no-audit --no-fund --loglevel=error
	@touch $@

check-viewers: $(BUILD)/ringside $(NODE_TOOLS)
	$(call require,chromium:chromium dot:graphviz protoc:protobuf-compiler go:golang-go)
	RINGSIDE=$< PYTHONPATH=tests/cli $(PYTHON) -B -m unittest discover -s tests/viewers
	RINGSIDE=$< node --test --test-concurrency=1 tests/viewers/*.test.js

# One target for each file, so that `make -j lint` shares the work and repeats none.
$(BUILD)/lint/%.ok: %.c Makefile .clang-tidy
	$(call require,clang-tidy:clang-tidy)
	@mkdir -p $(@D)
	$(COMPILE) -Itests -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o /dev/null $<
	clang-tidy --quiet $(if $(filter tests/%,$<),'--checks=-clang-analyzer-*') $< -- \
		$(LANGUAGE) $(WARNINGS) -Itests 2>$(@:.ok=.log) || { cat $(@:.ok=.log); false; }
	@touch $@

lint-web: $(NODE_TOOLS)
	$(NODE_TOOLS)/eslint --max-warnings 0 -c tests/viewers/eslint.config.js src/output/web tests/viewers
	$(NODE_TOOLS)/tsc -p tests/viewers

lint: $(patsubst %.c,$(BUILD)/lint/%.ok,$(LINTED)) lint-web
	$(call require,clang-format:clang-format shellcheck:shellcheck flake8:flake8 mypy:mypy)
	clang-format --dry-run -Werror $(C_FILES)
	scripts/check-includes src
	shellcheck $(SHELL_FILES)
	flake8 --max-line-length=100 --extend-exclude=node_modules tests scripts samples
	mypy --strict --cache-dir=$(BUILD)/mypy scripts/*.py samples/scripts/*.py

format:
	@clang-format -i $(C_FILES)

bench: $(BUILD)/ringside
	$(call require,$(PYTHON):python3 trace-cmd:trace-cmd /usr/bin/time:time)
	$(PYTHON) scripts/bench.py $(BUILD)/ringside $(BUILD)/bench
	$(PYTHON) scripts/bench_serial.py $(BUILD)/ringside $(BUILD)/bench

clean:
	$(RM) -r $(BUILD)

include scripts/release.mk
-include Documentation/manual.mk
-include $(wildcard $(foreach kind,obj lint,$(patsubst %.c,$(BUILD)/$(kind)/%.d,$(LINTED))))
