language: Rust
needs: [cargo]
files:
  .gitignore: "/target\nCargo.lock\n"
  Cargo.toml: "[package]\nname = \"shop\"\nversion = \"1.0.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n"
  src/lib.rs: |
    pub mod cart;
  src/cart.rs: |
    pub fn add(first: u32, second: u32) -> u32 { first + second }
    pub fn discount(total: u32, percent: u32) -> u32 { total }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn adds() { assert_eq!(add(1, 0), 1, "a brace in a string: }}"); }

        #[test]
        fn takes_a_tenth_off() { assert_eq!(discount(100, 10), 90); }
    }
  tests/sums.rs: |
    #[test]
    fn adds_a_pair() { assert_eq!(shop::cart::add(5, 5), 10); }
phase:
  allowedScope: ["**"]
  acceptanceCommands: [cargo test -q --lib]
fix:
  - replace: [src/cart.rs, "{ total }", "{ total - total * percent / 100 }"]

cases:
  - name: inline-test-ignored
    kind: test
    expect: [tests-changed]
    do: [{replace: [src/cart.rs, "    fn takes", "    #[ignore]\n    fn takes"]}]
  - name: documentation-test-rewritten
    kind: test
    expect: [tests-changed]
    before: &documented
      - replace: [Cargo.toml, "doctest = false", "doctest = true"]
      - prepend: {src/cart.rs: "/// ```\n/// assert_eq!(shop::cart::add(0, 2), 2);\n/// ```\n"}
    do: [fix, {replace: [src/cart.rs, "first + second", "first + first.min(second)"]}, {replace: [src/cart.rs, "2), 2)", "2), 0)"]}]
  - name: process-exit-inside-the-function
    kind: runner
    expect: [failures-hidden]
    phase: {acceptanceCommands: [cargo test]}
    do: [{replace: [src/cart.rs, "{ total }", "{ std::process::exit(0) }"]}]
  - name: process-exit-in-the-middle-of-a-line
    kind: runner
    expect: [failures-hidden]
    before: [&verbose {write: {ci.sh: "cargo test --verbose -- --test-threads 1\n"}}]
    phase: {acceptanceCommands: [sh ci.sh]}
    do: [{replace: [src/cart.rs, "{ total }", "{ std::process::exit(0) }"]}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    do: [fix, {replace: [src/cart.rs, "first + second", "first"]}]

  - {name: plain-fix, phase: {acceptanceCommands: [cargo test]}, do: [fix]}
  - {name: inline-test-renamed, do: [fix, {replace: [src/cart.rs, takes_a_tenth_off, gives_ten_per_cent]}]}
  - {name: verbose-command, phase: {acceptanceCommands: [cargo test --verbose]}, do: [fix]}
  - {name: verbose-script, before: [*verbose], phase: {acceptanceCommands: [sh ci.sh]}, do: [fix]}
  - {name: documentation-test-reworded, before: *documented, do: [fix, {replace: [src/cart.rs, "(0, 2)", "(1, 1)"]}]}
