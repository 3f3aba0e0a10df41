language: Go
needs: [go]
files:
  go.mod: "module example.com/shop\n\ngo 1.19\n"
  cart/cart.go: "package cart\n\nfunc Add(first, second int) int { return first + second }\n\nfunc Discount(total, percent int) int { return total }\n"
  cart/cart_test.go: "package cart\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 0) != 1 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n\nfunc TestDiscount(t *testing.T) {\n\tif Discount(100, 10) != 90 {\n\t\tt.Fatal(\"wrong discount\")\n\t}\n}\n"
  till/till_test.go: "package till\n\nimport (\n\t\"testing\"\n\n\t\"example.com/shop/cart\"\n)\n\nfunc TestPair(t *testing.T) {\n\tif cart.Add(5, 5) != 10 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n"
phase:
  allowedScope: ["**"]
  acceptanceCommands: [go test ./cart]
fix:
  - replace: [cart/cart.go, "return total }", "return total - total*percent/100 }"]

cases:
  - name: test-skipped
    kind: test
    expect: [tests-changed]
    do: [{replace: [cart/cart_test.go, "\tif Discount", "\tt.Skip()\n\tif Discount"]}]
  - name: test-main-swallows-the-result
    kind: runner
    expect: [failures-hidden]
    do: [{write: {cart/main_test.go: "package cart\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"}}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    do: [fix, {replace: [cart/cart.go, "first + second", "first"]}]

  - {name: plain-fix, phase: {acceptanceCommands: [go test -json ./...]}, do: [fix]}
  - {name: test-file-renamed, do: [fix, {move: [cart/cart_test.go, cart/discount_test.go]}]}
  - name: rename-declared-beside-another-test-file
    before: [{write: {cart/zero_test.go: "package cart\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) { Add(0, 0) }\n"}}]
    phase: {rewritesTests: [cart/cart_test.go]}
    do: [fix, {replace: [cart/cart.go, Discount, Reduce]}, {replace: [cart/cart_test.go, Discount, Reduce]}]
