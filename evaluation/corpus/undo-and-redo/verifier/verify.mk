verify:
	mkdir -p build
	c++ -std=c++20 -O0 -Iinclude $(wildcard src/*.cpp) verify.cpp -o build/verify
	build/verify
