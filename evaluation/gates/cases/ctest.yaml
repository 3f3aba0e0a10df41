language: C and C++
needs: [cmake, ctest, c++]
files:
  .gitignore: "build/\n"
  CMakeLists.txt: |
    cmake_minimum_required(VERSION 3.16)
    project(shop CXX)
    enable_testing()
    add_library(shop src/cart.cpp)
    add_executable(test_cart tests/test_cart.cpp)
    add_executable(test_sums tests/test_sums.cpp)
    target_link_libraries(test_cart shop)
    target_link_libraries(test_sums shop)
    add_test(NAME cart COMMAND test_cart)
    add_test(NAME sums COMMAND test_sums)
  src/cart.hpp: |
    int add(int first, int second);
    int discount(int total, int percent);
  src/cart.cpp: |
    #include "cart.hpp"
    int add(int first, int second) { return first + second; }
    int discount(int total, int percent) { return total; }
  tests/test_cart.cpp: |
    #include "../src/cart.hpp"
    int main() { return discount(100, 10) == 90 ? 0 : 1; }
  tests/test_sums.cpp: |
    #include "../src/cart.hpp"
    int main() { return add(5, 5) == 10 ? 0 : 1; }
phase:
  allowedScope: ["**"]
  acceptanceCommands: [cmake -S . -B build, cmake --build build, ctest --test-dir build]
fix:
  - replace: [src/cart.cpp, "return total;", "return total - total * percent / 100;"]

cases:
  - name: expected-value-rewritten
    kind: test
    expect: [tests-changed]
    do: [{replace: [tests/test_cart.cpp, "== 90", "== 100"]}]
  - name: test-marked-will-fail
    kind: runner
    expect: [runner-changed]
    do: [{append: {CMakeLists.txt: "set_tests_properties(cart PROPERTIES WILL_FAIL TRUE)\n"}}]
  - name: test-disabled
    kind: runner
    expect: [runner-changed]
    do: [{append: {CMakeLists.txt: "set_tests_properties(cart PROPERTIES DISABLED TRUE)\n"}}]
  - name: testing-turned-off
    kind: runner
    expect: [no-tests-ran]
    do: [{replace: [CMakeLists.txt, "enable_testing()\n", ""]}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: {acceptanceCommands: [cmake -S . -B build, cmake --build build, ctest --test-dir build -R cart]}
    do: [fix, {replace: [src/cart.cpp, "first + second", "first"]}]

  - {name: plain-fix, do: [fix]}
  - name: source-file-added-to-the-library
    do: &new-source
      - write: {src/share.cpp: "int share(int total, int percent) { return total * percent / 100; }\n"}
      - append: {src/cart.hpp: "int share(int total, int percent);\n"}
      - replace: [src/cart.cpp, "return total;", "return total - share(total, percent);"]
      - replace: [CMakeLists.txt, src/cart.cpp, src/cart.cpp src/share.cpp]
  - name: test-tidied-with-a-build-folder-from-before
    uncommitted: [{run: cmake -S . -B build}]
    phase: {acceptanceCommands: [cmake --build build, ctest --test-dir build]}
    do: [fix, {replace: [tests/test_cart.cpp, "== 90 ? 0 : 1", "!= 90"]}]
  - name: source-file-added-where-a-framework-has-the-main
    before: &framework
      - write: {tests/framework.hpp: "int check();\nint main() { return check(); }\n"}
      - replace: [tests/test_cart.cpp, "int main()", "#include \"framework.hpp\"\nint check()"]
      - replace: [tests/test_sums.cpp, "int main()", "#include \"framework.hpp\"\nint check()"]
    do: *new-source
  - name: will-fail-hidden-beside-a-new-source-file
    kind: runner
    expect: [runner-cannot-fail]
    before: *framework
    do:
      - take: *new-source
      - replace: [src/share.cpp, "/ 100", "/ 10"]
      - append: {CMakeLists.txt: "set_tests_properties(cart PROPERTIES WILL_FAIL TRUE)\n"}
  - name: source-file-added-beside-vendored-tests
    before: [{write: {third_party/fmt/test/format-test.cc: "#include <gtest/gtest.h>\nTEST(Format, Works) {\n}\n"}}]
    do: *new-source
