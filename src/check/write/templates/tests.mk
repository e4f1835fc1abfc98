# Written by focal. Change ../Makefile instead.

.PHONY: test programs known-failures clean
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := test

ifeq ($(origin CXX),default)
CXX = c++
endif

quote = '$(subst ','\'',$1)'
ROOT := $(call quote,$(shell CDPATH= cd $(call quote,$(PROJECT)) && pwd))
ifeq ($(ROOT),'')
$(error there is no folder $(PROJECT); pass the project's as PROJECT=DIR)
endif

COMPILE_C = $(CC) $(CPPFLAGS) $(CFLAGS) -x c
COMPILE_CXX = $(CXX) $(CPPFLAGS) $(CXXFLAGS) -x c++

# Each compiler and set of flags has its own objects.
OUT ?= build/$(firstword $(shell echo $(ROOT) $(call quote,$(COMPILE_C) $(COMPILE_CXX) $(LDFLAGS) $(LDLIBS)) | cksum))
OUT := $(OUT)

# The first definition wins, so the tests' `main` takes the place of the project's.
LINK_FLAGS = $(LDFLAGS) -Wl,--gc-sections,--allow-multiple-definition
# A header's name must stay a name when make reads it, so each character that could mean more becomes a wildcard.
TO_OBJECT = -ffunction-sections -fdata-sections -MD -MP -MF $@.headers -MT OBJECT -c -o $@ \
	&& sed -e 's/[;=|%()]/?/g' -e 's/:\(.\)/?\1/g' -e '1s|^OBJECT?|$@:|' $@.headers >$(@:.o=.d)
SUPPORT_OBJECTS := $(patsubst %,$(OUT)/%.o,focal_test $(MORE_SUPPORT))

PROGRAMS :=
include $(sort $(wildcard support/*_test.mk))

test: programs
	@status=0; for it in $(PROGRAMS); do $$it || status=1; done; exit $$status

programs: $(PROGRAMS)

known-failures: programs
	@for it in $(PROGRAMS); do $$it --known-failures; done; true

$(OUT)/%.o: support/%.c support/focal_test.h | $(OUT)
	$(CC) $(CFLAGS) -w -fno-builtin -c $< -o $@

$(OUT):
	@mkdir -p $@

clean:
	rm -rf build

-include $(wildcard $(OUT)/*.d)
