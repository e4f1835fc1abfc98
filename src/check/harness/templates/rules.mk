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

ifdef FOCAL_COVERAGE
coverage: program
	@rm -rf build/coverage $(OBJECTS:.o=.gcda) && mkdir build/coverage
	@FOCAL_ONLY=$(call quote,$(ONLY)) build/tests; status=$$?; \
	$(GCOV) -b -c -r -s $(ROOT) $(OUT)/main.o $(PROJECT_OBJECTS) >build/coverage/summary.txt && mv ./*.gcov build/coverage && \
	grep -F -A4 "File '$$(cat support/subject.txt)'" build/coverage/summary.txt && exit $$status
else
coverage:
	@$(MAKE) --no-print-directory FOCAL_COVERAGE=1 coverage
endif
