# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make            build/ringside and build/libringside.a
#   make check      the tests; SANITIZE=address,undefined or SANITIZE=thread builds apart
#   make check-sysprof   reads what `import` writes with Sysprof's own library
#   make lint       formatting, warnings, static analysis and the direction of includes
#   make bench      speed and memory beside trace-cmd
#   make format     rewrites the C files as `make lint` wants them

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g

# pkg-config module:Debian package
LIBRARIES := glib-2.0:libglib2.0-dev libtraceevent:libtraceevent-dev libzstd:libzstd-dev \
	zlib:zlib1g-dev libelf:libelf-dev libdw:libdw-dev liblzma:liblzma-dev
MODULES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))

# $(call require,PROGRAM:PACKAGE ...) stops with the names of the packages that are missing.
lacking = $(foreach pair,$(2),$(shell $(1) $(firstword $(subst :, ,$(pair))) >/dev/null 2>&1 || \
	echo $(lastword $(subst :, ,$(pair)))))
stop_for = $(if $(strip $(1)),$(error missing: $(strip $(1)). On Debian: apt-get install $(strip $(1))))
require = $(call stop_for,$(call lacking,command -v,$(1)))

ifneq ($(MAKECMDGOALS),clean)
$(call require,$(firstword $(CC)):build-essential $(PKG_CONFIG):pkg-config)
$(call stop_for,$(call lacking,$(PKG_CONFIG) --exists,$(LIBRARIES)))
# libiberty has no pkg-config file.
$(call stop_for,$(shell $(CC) $(CPPFLAGS) -E -include libiberty/demangle.h -x c /dev/null \
	>/dev/null 2>&1 || echo libiberty-dev))
# As system headers, so that our warnings do not apply to them.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES)))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES)) -liberty
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -Isrc/include $(LIBRARY_CFLAGS)
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

SOURCES := $(sort $(wildcard src/*/*.c))
TEST_SOURCES := $(sort $(wildcard tests/*/*.c))
C_FILES := $(SOURCES) $(TEST_SOURCES) $(wildcard src/*/*.h src/include/*/*.h tests/*/*.h) \
	tests/sysprof/reader/list_frames.c tests/recording/workload/delays.c
SHELL_FILES := .ci/run scripts/setup scripts/check-includes tests/recording/record

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(filter tests/unit/%,$(TEST_SOURCES)))
TEST_SUPPORT := $(call objects,$(filter tests/support/%,$(TEST_SOURCES)))

# GLib's slice allocator would hide leaks and locks from the sanitizers.
export G_SLICE := always-malloc

.PHONY: all check check-sysprof check-threads lint format bench clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/ringside

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter tests/%,$<),-Itests) -MMD -MP -c -o $@ $<

$(BUILD)/libringside.a: $(call objects,$(filter-out src/cli/%,$(SOURCES)))
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/ringside: $(call objects,$(filter src/cli/%,$(SOURCES))) $(BUILD)/libringside.a
	$(LINK)

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(TEST_SUPPORT) $(BUILD)/libringside.a
	@mkdir -p $(@D)
	$(LINK)

check: $(BUILD)/ringside $(TESTS)
	$(call require,$(PYTHON):python3 trace-cmd:trace-cmd perf:linux-perf)
	RINGSIDE=$(BUILD)/ringside $(PYTHON) tests/run.py --cli $(TESTS)

check-threads: $(addprefix $(BUILD)/tests/test_,engine perf_forms perf_clocks store syscap why_properties)
	$(PYTHON) tests/run.py $^

check-sysprof: $(BUILD)/ringside
	$(call stop_for,$(call lacking,$(PKG_CONFIG) --exists,sysprof-capture-4:libsysprof-4-dev))
	$(CC) $(WARNINGS) $(CFLAGS) -o $(BUILD)/list_frames tests/sysprof/reader/list_frames.c \
		$$($(PKG_CONFIG) --cflags --libs sysprof-capture-4 | sed 's/-I/-isystem /g')
	RINGSIDE=$< LIST_FRAMES=$(BUILD)/list_frames PYTHONPATH=tests/cli \
		$(PYTHON) -B tests/sysprof/check.py

# One target for each file, so that `make -j lint` shares the work and repeats none.
$(BUILD)/lint/%.ok: %.c Makefile .clang-tidy
	$(call require,clang-tidy:clang-tidy)
	@mkdir -p $(@D)
	$(COMPILE) -Itests -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o /dev/null $<
	clang-tidy --quiet $(if $(filter tests/%,$<),'--checks=-clang-analyzer-*') $< -- \
		$(LANGUAGE) $(WARNINGS) -Itests 2>$(@:.ok=.log) || { cat $(@:.ok=.log); false; }
	@touch $@

lint: $(patsubst %.c,$(BUILD)/lint/%.ok,$(SOURCES) $(TEST_SOURCES) tests/recording/workload/delays.c)
	$(call require,clang-format:clang-format shellcheck:shellcheck flake8:flake8 mypy:mypy)
	clang-format --dry-run -Werror $(C_FILES)
	scripts/check-includes src
	shellcheck $(SHELL_FILES)
	flake8 --max-line-length=100 tests scripts
	mypy --strict --cache-dir=$(BUILD)/mypy scripts/*.py

format:
	@clang-format -i $(C_FILES)

bench: $(BUILD)/ringside
	$(call require,$(PYTHON):python3 trace-cmd:trace-cmd /usr/bin/time:time)
	$(PYTHON) scripts/bench.py $(BUILD)/ringside $(BUILD)/bench

clean:
	$(RM) -r build

-include $(wildcard $(BUILD)/obj/*/*/*.d $(BUILD)/lint/*/*/*.d)
