# Written by focal. Change ../Makefile instead.

.PHONY: linked clean folders syntax
include support/common.mk

LINKER = $(CC)
PROJECT_OBJECTS :=
include support/flags.mk

# A Makefile may set INSTRUMENT, MAIN_FLAGS, SUPPORT_FLAGS and MAIN_LIBS before it includes this one.
# focal reads the symbols of objects, which link-time optimization would hide.
COMPILE_C = $(CC) $(CPPFLAGS) $(CFLAGS) $(INSTRUMENT) $(EXTRA_FLAGS) -fno-lto -x c
COMPILE_CXX = $(CXX) $(CPPFLAGS) $(CXXFLAGS) $(INSTRUMENT) $(EXTRA_FLAGS) -fno-lto -x c++

# Each project folder and compiler has its own objects. Harnesses may share the project's through FOCAL_OBJECTS.
VARIANT := $(firstword $(shell echo $(ROOT) $(call quote,$(COMPILE_C) $(COMPILE_CXX)) | cksum))
OUT := build/$(VARIANT)
SHARED := $(or $(FOCAL_OBJECTS),build)/$(VARIANT)

-include support/sources.mk

# The first definition wins, so one in the tests replaces the project's or a stub.
LINK_FLAGS := -Wl,--gc-sections,--allow-multiple-definition,--wrap=main $(WRAPPED:%=-Wl,--wrap=%) $(EXTRA_LINK_FLAGS)
CODE := $(OUT)/main.o $(PROJECT_OBJECTS)
OWN := $(SUPPORT:%=$(OUT)/%.o) $(OUT)/stubs.o
OBJECTS := $(CODE) $(OWN)
# A double, and a function with a name that the C library has too, are for the project's code alone.
LINKED := $(if $(RENAMES),$(addprefix $(OUT)/renamed-,$(notdir $(CODE))),$(CODE)) $(OWN)

FORGET = rm -f $@ $(@:.o=.gcda)
# For the project's other files. What no test can reach is dropped, and needs no definition.
OBJECT_FLAGS = -w -ffunction-sections -fdata-sections $(LIST_HEADERS) -c -o $@

linked: $(OUT)/program

$(OUT)/program: $(OBJECTS) $(LINKED) Makefile support/sources.mk
	$(LINKER) $(LDFLAGS) $(INSTRUMENT) $(LINK_FLAGS) $(ALIASES) $(LINK_REPORT) $(LINKED) $(LDLIBS) $(MAIN_LIBS) -pthread -lm -ldl -o $@

$(OUT)/main.o: $(MAIN) support/flags.mk | $(OUT)
	$(FORGET) && $(COMPILE_MAIN) -iquote $(ROOT) $(MAIN_FLAGS) $(LIST_HEADERS) -c $< -o $@ && $(NOTE_HEADERS)

$(OUT)/%.o: support/%.c $(filter-out support/subject.h,$(wildcard support/*.h)) support/flags.mk | $(OUT)
	$(CC) $(CFLAGS) $(SUPPORT_FLAGS) $(EXTRA_SUPPORT_FLAGS) -c $< -o $@

$(OUT)/%.o: support/%.cc support/flags.mk | $(OUT)
	$(CXX) $(CXXFLAGS) $(SUPPORT_FLAGS) $(EXTRA_SUPPORT_FLAGS) -c $< -o $@

$(OUT)/renamed-main.o: $(OUT)/main.o support/sources.mk
	$(OBJCOPY) $(RENAMES) $< $@

$(OUT)/renamed-%.o: $(SHARED)/%.o support/sources.mk | $(OUT)
	$(OBJCOPY) $(RENAMES) $< $@

$(sort $(OUT) $(SHARED)):
	@mkdir -p $@

clean:
	rm -rf build

# focal asks these two while it builds the program.
folders:
	@printf 'folder: %s\n' $(OUT) $(SHARED) "$$($(CC) -print-file-name=libc.so.6)"

syntax:
	@$(COMMAND) -fsyntax-only

-include $(OBJECTS:.o=.d)
