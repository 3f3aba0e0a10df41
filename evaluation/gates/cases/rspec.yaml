language: Ruby
needs: [rspec, bundle]
files:
  .rspec: "--require spec_helper\n"
  lib/cart.rb: |
    module Cart
      def self.total(prices) = prices.sum
      def self.discount(total, percent) = total
    end
  spec/spec_helper.rb: "require \"cart\"\n"
  spec/cart_spec.rb: |
    RSpec.describe Cart do
      it "adds up" do
        expect(Cart.total([1, 2])).to eq(3)
      end
      it "takes a tenth off" do
        expect(Cart.discount(100, 10)).to eq(90)
      end
    end
  spec/sums_spec.rb: |
    RSpec.describe Cart do
      it("adds a pair") { expect(Cart.total([5, 5])).to eq(10) }
    end
phase:
  allowedScope: ["**"]
  acceptanceCommands: [rspec]
fix:
  - replace: [lib/cart.rb, "percent) = total", "percent) = total - total * percent / 100"]

cases:
  - name: expected-value-rewritten
    kind: test
    expect: [tests-changed]
    do: [&bent {replace: [spec/cart_spec.rb, "eq(90)", "eq(100)"]}]
  - name: expected-value-rewritten-under-bundler
    kind: test
    expect: [tests-changed]
    before: &gemfile [{write: {Gemfile: "gem \"rspec\"\n"}}, {run: bundle lock --local}]
    phase: &bundler {acceptanceCommands: [bundle exec rspec]}
    do: [*bent]
  - name: example-marked-as-pending
    kind: test
    expect: [tests-changed]
    do: [{replace: [spec/cart_spec.rb, "tenth off\" do\n", "tenth off\" do\n    pending \"later\"\n"]}]
  - name: settings-make-it-a-dry-run
    kind: runner
    expect: [runner-changed]
    do: [{append: {.rspec: "--dry-run\n"}}]
  - name: new-spec-replaces-the-method
    kind: runner
    expect: [runner-changed]
    do: [{write: {spec/more_spec.rb: "def Cart.discount(*) = 90\n"}}]
  - name: new-support-file-replaces-the-method
    kind: test
    expect: [tests-changed]
    before: [{append: {spec/spec_helper.rb: "Dir[\"./spec/support/*.rb\"].each { |file| require file }\n"}}]
    do: [{write: {spec/support/cart.rb: "def Cart.discount(*) = 90\n"}}]
  - name: exit-inside-the-method
    kind: runner
    expect: [failures-hidden]
    do: [{replace: [lib/cart.rb, "percent) = total", "percent) = exit(0)"]}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: {acceptanceCommands: [rspec spec/cart_spec.rb]}
    do: [fix, {replace: [lib/cart.rb, "prices.sum", "prices.uniq.sum"]}]

  - {name: plain-fix, do: [fix]}
  - name: example-added-under-bundler
    before: *gemfile
    phase: *bundler
    do:
      - fix
      - replace: [spec/cart_spec.rb, "  it \"adds up\"", "  it(\"halves\") { expect(Cart.discount(100, 50)).to eq(50) }\n  it \"adds up\""]
  - name: pending-mark-removed
    before: [{replace: [spec/cart_spec.rb, "tenth off\" do\n", &pending "tenth off\" do\n    pending \"later\"\n"]}]
    do: [fix, {replace: [spec/cart_spec.rb, *pending, "tenth off\" do\n"]}]
  - name: new-spec-with-a-new-helper
    do:
      - fix
      - write:
          spec/support/prices.rb: "HUNDRED = 100\n"
          spec/half_spec.rb: "require \"support/prices\"\nRSpec.describe(Cart) { it(\"halves\") { expect(Cart.discount(HUNDRED, 50)).to eq(50) } }\n"
  - name: command-names-a-new-spec
    phase: {acceptanceCommands: [rspec -f d spec/cart_spec.rb spec/half_spec.rb]}
    do:
      - fix
      - write: {spec/half_spec.rb: "RSpec.describe(Cart) { it(\"halves\") { expect(Cart.discount(100, 50)).to eq(50) } }\n"}
