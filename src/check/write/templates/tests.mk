# Written by focal. Change ../Makefile instead.

.PHONY: test programs known-failures clean
.DEFAULT_GOAL := test
include support/common.mk

COMPILE_C = $(CC) $(CPPFLAGS) $(CFLAGS) -x c
# Compilers differ in their default. A later -std wins.
COMPILE_CXX = $(CXX) -std=gnu++17 $(CPPFLAGS) $(CXXFLAGS) -x c++

# Each compiler and set of flags has its own objects.
OUT ?= build/$(firstword $(shell echo $(ROOT) $(call quote,$(COMPILE_C) $(COMPILE_CXX) $(LDFLAGS) $(LDLIBS)) | cksum))
OUT := $(OUT)

# The first definition wins, so the tests' `main` takes the place of the project's.
LINK_FLAGS = $(LDFLAGS) -Wl,--gc-sections,--allow-multiple-definition
TO_OBJECT = -ffunction-sections -fdata-sections $(LIST_HEADERS) -c -o $@ && $(NOTE_HEADERS)
SUPPORT_OBJECTS := $(patsubst %,$(OUT)/%.o,focal_test $(MORE_SUPPORT))

PROGRAMS :=
include $(sort $(wildcard support/*_test.mk))

test: programs
	@status=0; for it in $(PROGRAMS); do $$it || status=1; done; exit $$status

programs: $(PROGRAMS)

known-failures: programs
	@for it in $(PROGRAMS); do $$it --known-failures; done; true

$(OUT)/%.o: support/%.c support/focal_test.h | $(OUT)
	$(CC) $(CFLAGS) $(SUPPORT_FLAGS) -w -fno-builtin -c $< -o $@

$(OUT):
	@mkdir -p $@

clean:
	rm -rf build

-include $(wildcard $(OUT)/*.d)
