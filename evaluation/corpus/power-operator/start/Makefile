CXXFLAGS ?= -std=c++20 -Wall -Wextra -O0
SOURCES := $(wildcard src/*.cpp)

.PHONY: test
test:
	mkdir -p build
	$(CXX) $(CXXFLAGS) -Iinclude $(SOURCES) tests/test.cpp -o build/test
	build/test
