# Runs the harness in each folder, and fails if one does. Written by `focal harness`.

HARNESSES := $(sort $(patsubst %/support/manifest.json,%,$(wildcard */support/manifest.json)))

.PHONY: test program coverage clean
test program coverage clean:
	@status=0; for it in $(HARNESSES); do echo "== $$it"; $(MAKE) --no-print-directory -C $$it $@ || status=1; done; exit $$status
