CFLAGS ?= -std=c11 -Wall -Wextra -O0
SOURCES := $(wildcard src/*.c)

.PHONY: test
test:
	mkdir -p build
	$(CC) $(CFLAGS) -Iinclude $(SOURCES) tests/test.c -o build/test
	build/test
