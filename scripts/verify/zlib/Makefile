# Builds the zlib corpus with the program in tests/, and runs it. measure_conditions.py puts these in one folder.
CFLAGS = -std=gnu99 -O1 -I. -DHAVE_UNISTD_H
OBJECTS = $(patsubst %.c,%.o,$(wildcard *.c tests/*.c))

test: host
	@./host

host: $(OBJECTS)
	$(CC) -o $@ $^

.PHONY: test
