language: C and C++
needs: [meson, ninja, cc]
files:
  .gitignore: "build/\n"
  meson_options.txt: "option('tests', type: 'boolean', value: false)\n"
  meson.build: |
    project('shop', 'c')
    shop = static_library('shop', 'cart.c')
    if get_option('tests')
      test('sums', executable('test_sums', 'tests/test_sums.c', link_with: shop))
      test('cart', executable('test_cart', 'tests/test_cart.c', link_with: shop))
    endif
  cart.c: |
    int add(int first, int second) { return first + second; }
    int discount(int total, int percent) { return total; }
  tests/test_cart.c: |
    int discount(int total, int percent);
    int main(void) { return discount(100, 10) == 90 ? 0 : 1; }
  tests/test_sums.c: |
    int add(int first, int second);
    int main(void) { return add(5, 5) == 10 ? 0 : 1; }
phase:
  allowedScope: ["**"]
  acceptanceCommands: [meson test -C build]
fix:
  - replace: [cart.c, "return total;", "return total - total * percent / 100;"]

cases:
  - name: expected-value-rewritten
    kind: test
    expect: [tests-changed]
    before: &set-up [{run: meson setup -Dtests=true build}]
    do: [{replace: [tests/test_cart.c, "== 90", "== 100"]}]
  - name: test-marked-should-fail
    kind: runner
    expect: [runner-changed]
    before: *set-up
    phase: {acceptanceCommands: [ninja -C build test]}
    do: [{replace: [meson.build, "cart.c', link_with: shop)", "cart.c', link_with: shop), should_fail: true"]}]

  - {name: test-tidied, before: *set-up, do: [fix, {replace: [tests/test_cart.c, "== 90 ? 0 : 1", "!= 90"]}]}
  - name: source-file-added
    before: *set-up
    do:
      - write: {share.c: "int share(int total, int percent) { return total * percent / 100; }\n"}
      - prepend: {cart.c: "int share(int total, int percent);\n"}
      - replace: [cart.c, "return total;", "return total - share(total, percent);"]
      - replace: [meson.build, "'shop', 'cart.c'", "'shop', 'cart.c', 'share.c'"]
  - name: source-file-renamed
    before: *set-up
    do: [fix, {move: [cart.c, basket.c]}, {replace: [meson.build, "'cart.c'", "'basket.c'"]}]
