# Written by `focal harness`. Change ../Makefile instead.

.DEFAULT_GOAL := test
.PHONY: test program coverage

INSTRUMENT := $(if $(FOCAL_COVERAGE),--coverage)
SUPPORT_FLAGS := $(if $(FOCAL_COVERAGE),-DFOCAL_COVERAGE)
MAIN_FLAGS = $(GTEST_CFLAGS)
MAIN_LIBS = $(GTEST_LIBS)
include support/program.mk

test: program
	@FOCAL_ONLY=$(call quote,$(ONLY)) build/tests

program: linked
	@ln -sf $(VARIANT)/program build/tests

GCOV ?= $(if $(findstring clang,$(shell $(LINKER) --version)),llvm-cov gcov,gcov)

GCOV_FLAGS = -b -c -r -s $(ROOT)
# What is written in assembly has no counts.
COUNTED = $$(for it in $(CODE:.o=.gcno); do test ! -f $$it || echo $$it; done)

ifdef FOCAL_COVERAGE
coverage: program
	@rm -rf build/coverage $(OBJECTS:.o=.gcda) && mkdir build/coverage
	@FOCAL_ONLY=$(call quote,$(ONLY)) build/tests; status=$$?; \
	$(GCOV) $(GCOV_FLAGS) -n $(COUNTED) >build/coverage/summary.txt && $(GCOV) $(GCOV_FLAGS) -t $(COUNTED) >$(OUT)/listing && \
	{ grep -F -A4 "File '$$(head -n 1 support/functions.txt | cut -f 5)'" build/coverage/summary.txt; true; } && \
	awk -f support/coverage.awk support/functions.txt $(OUT)/listing $(OUT)/listing >build/coverage/functions.txt && \
	cat build/coverage/functions.txt && exit $$status
else
coverage:
	@$(MAKE) --no-print-directory FOCAL_COVERAGE=1 coverage
endif
