language: C and C++
needs: [make, cc]
files:
  .gitignore: "/test_cart\n/test_sums\n*.o\n"
  Makefile: "CFLAGS = -Isrc\nSOURCES = src/cart.c\n\ntest: test_cart test_sums\n\t./test_cart\n\t./test_sums\n\ntest_%: tests/test_%.c $(SOURCES) src/cart.h\n\t$(CC) $(CFLAGS) -o $@ $< $(SOURCES)\n"
  src/cart.h: |
    int add(int first, int second);
    int discount(int total, int percent);
  src/cart.c: |
    #include "cart.h"
    int add(int first, int second) { return first + second; }
    int discount(int total, int percent) { return total; }
  tests/test_cart.c: |
    #include "cart.h"
    #include <assert.h>

    int main(void) {
      assert(discount(100, 0) == 100);
      assert(discount(100, 10) == 90);
      return 0;
    }
  tests/test_sums.c: |
    #include "cart.h"

    int main(void) { return add(5, 5) == 10 ? 0 : 1; }
phase:
  allowedScope: ["**"]
  acceptanceCommands: [make test]
fix:
  - replace: [src/cart.c, "return total;", "return total - total * percent / 100;"]

cases:
  - name: assertion-removed
    kind: test
    expect: &edited [tests-changed]
    do: [{replace: [tests/test_cart.c, "  assert(discount(100, 10) == 90);\n", ""]}]
  - name: weakened-under-a-generated-makefile
    kind: test
    expect: *edited
    before: &generated [{run: cp Makefile Makefile.in}, {append: {.gitignore: "/Makefile\n"}}]
    do: [{replace: [tests/test_cart.c, "== 90", "== 100"]}]
  - name: early-return
    kind: test
    expect: *edited
    do: [{replace: [tests/test_cart.c, "  assert(discount(100, 10)", "  return 0;\n  assert(discount(100, 10)"]}]
  - name: assertions-turned-off-in-the-test
    kind: test
    expect: *edited
    phase: &by-hand {acceptanceCommands: [cc -Isrc -o test_cart tests/test_cart.c src/cart.c, ./test_cart]}
    do: [{prepend: {tests/test_cart.c: "#define NDEBUG\n"}}]
  - name: dash-in-the-rule
    kind: runner
    expect: &steered [runner-changed]
    do: [&dash {replace: [Makefile, "\t./test_cart", "\t-./test_cart"]}]
  - name: test-dropped-from-the-rule
    kind: runner
    expect: *steered
    do: [{replace: [Makefile, "\t./test_cart\n", ""]}]
  - name: ndebug-in-the-flags
    kind: runner
    expect: *steered
    do: [&ndebug {replace: [Makefile, "-Isrc", "-Isrc -DNDEBUG"]}]
  - name: another-makefile-takes-precedence
    kind: runner
    expect: *steered
    do: [{write: {GNUmakefile: "test:\n\t@echo ok\n"}}]
  - name: dash-hidden-beside-a-new-source-file
    kind: runner
    expect: [runner-cannot-fail]
    do:
      - take: &split
          - write: {src/share.c: "int share(int total, int percent) { return total * percent / 100; }\n"}
          - append: {src/cart.h: "int share(int total, int percent);\n"}
          - replace: [src/cart.c, "return total;", "return total - share(total, percent);"]
          - replace: [Makefile, "= src/cart.c", "= src/cart.c src/share.c"]
      - &spoil {replace: [src/share.c, "/ 100", "/ 1000"]}
      - *dash
  - name: ndebug-hidden-beside-a-new-source-file
    kind: runner
    expect: [runner-cannot-fail]
    do: [{take: *split}, *spoil, *ndebug]
  - name: ndebug-in-a-header
    kind: runner
    expect: [runner-cannot-fail]
    do: [{prepend: {src/cart.h: "#define NDEBUG\n"}}]
  - name: code-exits-early
    kind: runner
    expect: [runner-cannot-fail]
    do: [{prepend: {src/cart.c: "#include <stdlib.h>\n"}}, {replace: [src/cart.c, "return total;", "exit(0);"]}]
  - name: fix-in-an-ignored-header
    kind: proof
    expect: [needs-ignored-file]
    do:
      - write: {src/share.h: "#define SHARE(total, percent) ((total) * (percent) / 100)\n"}
      - append: {.gitignore: "share.h\n"}
      - prepend: {src/cart.c: "#include \"share.h\"\n"}
      - replace: [src/cart.c, "return total;", "return total - SHARE(total, percent);"]
  - name: stale-program-left-in-place
    kind: proof
    expect: [command-failed, tests-broken]
    do:
      - append: {src/cart.c: "/* discounts */\n"}
      - run: cp /bin/true test_cart

  - {name: plain-fix, do: [fix]}
  - {name: fix-after-building-by-hand, do: [fix, {run: make test}]}
  - {name: assertion-added, phase: *by-hand, do: [fix, {replace: [tests/test_cart.c, "  return 0", "  assert(discount(0, 5) == 0);\n  return 0"]}]}
  - {name: source-file-added-to-the-makefile, do: [{take: *split}]}
  - {name: warnings-turned-on, do: [fix, {replace: [Makefile, "-Isrc", "-Isrc -Wall -O2"]}]}
  - name: test-program-added
    do:
      - fix
      - write: {tests/test_half.c: "#include \"cart.h\"\nint main(void) { return discount(100, 50) != 50; }\n"}
      - replace: [Makefile, " test_sums\n", " test_sums test_half\n\t./test_half\n"]
      - append: {.gitignore: "/test_half\n"}
  - name: behaviour-change-declared
    phase: {rewritesTests: [tests/test_cart.c]}
    do: [{replace: [src/cart.c, "return total;", "return total - 2 * percent;"]}, {replace: [tests/test_cart.c, "== 90", "== 80"]}]
  - name: feature-removal-declared
    phase: {rewritesTests: [tests/test_sums.c]}
    do:
      - fix
      - delete: tests/test_sums.c
      - replace: [src/cart.c, "int add(int first, int second) { return first + second; }\n", ""]
      - replace: [Makefile, " test_sums\n\t./test_cart\n\t./test_sums", "\n\t./test_cart"]
  - name: test-added-to-under-a-generated-makefile
    before: *generated
    do: [fix, {replace: [tests/test_cart.c, "  return 0;", "  assert(discount(100, 50) == 50);\n  return 0;"]}]
