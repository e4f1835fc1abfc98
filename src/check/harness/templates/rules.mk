# Written by `focal harness`. Change ../Makefile instead.

.DEFAULT_GOAL := test
.PHONY: test program coverage clean folders syntax
.SUFFIXES:
# A built-in rule would give a header's name to the shell.
MAKEFLAGS += --no-builtin-rules

ifeq ($(origin CXX),default)
CXX = c++
endif

quote = '$(subst ','\'',$1)'
ROOT := $(call quote,$(shell CDPATH= cd $(call quote,$(PROJECT)) && pwd))
ifeq ($(ROOT),'')
$(error there is no folder $(PROJECT); pass the project's as PROJECT=DIR)
endif

INSTRUMENT := $(if $(FOCAL_COVERAGE),--coverage)
# focal reads the symbols of objects, which link-time optimization would hide.
COMPILE_C = $(CC) $(CPPFLAGS) $(CFLAGS) $(INSTRUMENT) -fno-lto -x c
COMPILE_CXX = $(CXX) $(CPPFLAGS) $(CXXFLAGS) $(INSTRUMENT) -fno-lto -x c++

# Each project folder and compiler has its own objects. Harnesses may share the project's through FOCAL_OBJECTS.
VARIANT := $(firstword $(shell echo $(ROOT) $(call quote,$(COMPILE_C) $(COMPILE_CXX)) | cksum))
OUT := build/$(VARIANT)
SHARED := $(or $(FOCAL_OBJECTS),build)/$(VARIANT)

LINKER = $(CC)
PROJECT_OBJECTS :=
include support/flags.mk
-include support/sources.mk

# The first definition wins, so one in the tests replaces the project's or a stub.
WRAPPED := malloc calloc realloc aligned_alloc posix_memalign strdup strndup socket getaddrinfo gethostbyname system popen fork kill
LINK_FLAGS := -Wl,--gc-sections,--allow-multiple-definition $(WRAPPED:%=-Wl,--wrap=%)
OBJECTS := $(OUT)/tests.o $(OUT)/focal_test.o $(PROJECT_OBJECTS) $(OUT)/stubs.o

FORGET = rm -f $@ $(@:.o=.gcda)
# A header's name must stay a name when make reads it, so each character that could mean more becomes a wildcard.
LIST_HEADERS = -MD -MP -MF $@.headers -MT OBJECT
NOTE_HEADERS = sed -e 's/[;=|%()]/?/g' -e 's/:\(.\)/?\1/g' -e '1s|^OBJECT?|$@:|' $@.headers >$(@:.o=.d)
# For the project's other files. What no test can reach is dropped, and needs no definition.
OBJECT_FLAGS = -w -ffunction-sections -fdata-sections $(LIST_HEADERS) -c -o $@

test: program
	@FOCAL_ONLY=$(call quote,$(ONLY)) build/tests

program: $(OUT)/tests
	@ln -sf $(VARIANT)/tests build/tests

$(OUT)/tests: $(OBJECTS) Makefile support/sources.mk
	$(LINKER) $(LDFLAGS) $(INSTRUMENT) $(LINK_FLAGS) $(LINK_REPORT) $(OBJECTS) $(LDLIBS) $(GTEST_LIBS) -pthread -lm -ldl -o $@

$(OUT)/tests.o: $(TESTS) support/flags.mk | $(OUT)
	$(FORGET) && $(COMPILE_TESTS) -iquote $(ROOT) $(GTEST_CFLAGS) $(LIST_HEADERS) -c $< -o $@ && $(NOTE_HEADERS)

$(OUT)/%.o: support/%.c support/focal_test.h | $(OUT)
	$(CC) $(CFLAGS) $(if $(INSTRUMENT),-DFOCAL_COVERAGE) -c $< -o $@

$(sort $(OUT) $(SHARED)):
	@mkdir -p $@

GCOV ?= $(if $(findstring clang,$(shell $(LINKER) --version)),llvm-cov gcov,gcov)

ifdef FOCAL_COVERAGE
coverage: program
	@rm -rf build/coverage $(OBJECTS:.o=.gcda) && mkdir build/coverage
	@FOCAL_ONLY=$(call quote,$(ONLY)) build/tests; status=$$?; \
	$(GCOV) -b -c -r -s $(ROOT) $(OUT)/tests.o $(PROJECT_OBJECTS) >build/coverage/summary.txt && mv ./*.gcov build/coverage && \
	grep -F -A4 "File '"$(SUBJECT)"'" build/coverage/summary.txt && exit $$status
else
coverage:
	@$(MAKE) --no-print-directory FOCAL_COVERAGE=1 coverage
endif

clean:
	rm -rf build

# focal asks these two while it writes the harness.
folders:
	@printf 'folder: %s\n' $(OUT) $(SHARED)

syntax:
	@$(COMMAND) -fsyntax-only

-include $(OBJECTS:.o=.d)
