# Builds the lua corpus with a host, and runs the scripts in tests/. measure_conditions.py puts these in one folder.
CFLAGS = -std=gnu99 -O1
OBJECTS = $(patsubst %.c,%.o,$(wildcard *.c))

test: host
	@for script in tests/*.lua; do ./host $$script || exit; done

host: $(OBJECTS)
	$(CC) -o $@ $^ -lm

.PHONY: test
