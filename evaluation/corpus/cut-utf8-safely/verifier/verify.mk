verify:
	mkdir -p build
	cc -std=c11 -O0 -Iinclude $(wildcard src/*.c) verify.c -o build/verify
	build/verify
