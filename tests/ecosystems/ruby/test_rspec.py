"""These tests run the real RSpec."""

import shutil

import pytest

from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result
from tests.gate_contexts import runs_of

needs_rspec = pytest.mark.skipif(
    not shutil.which("rspec"), reason="needs rspec; scripts/tools/rspec installs it"
)

SPECS = {
    ".rspec": "--format documentation\n",
    "Makefile": "test: ; rspec --fail-fast -fd --format html --out page.html\n",
    "spec/shared.rb": 'RSpec.shared_examples("a cart") { it("is shared") { } }',
    "spec/cart_spec.rb": """\
        require "shared"
        RSpec.describe "cart" do
          it("fails") { raise "the reason" }
          xit("waits") { }
          it("is fixed") { pending }
          include_examples "a cart"
        end
        """,
}


@needs_rspec
@pytest.mark.slow
@pytest.mark.parametrize("command", ["rspec --fail-fast", "SPEC_OPTS=--no-color rspec -f d", "make test"])
def test_every_example_is_reported_however_rspec_is_started(repo, command):
    run = runs_of(repo, SPECS, {}).on_candidate(command, "acceptance", thorough=True)
    assert run.report.results == [
        Result("spec/cart_spec.rb", "cart fails", "failed"),
        Result("spec/cart_spec.rb", "cart waits", "skipped"),
        Result("spec/cart_spec.rb", "cart is fixed", "failed", UNEXPECTED_PASS),
        Result("spec/cart_spec.rb", "cart is shared", "passed"),
    ]
    assert "the reason" in run.run.output
    assert (repo.root / "page.html").exists() == (command == "make test")


@needs_rspec
@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "failed"),
    [
        ('require "missing"', "spec/a_spec.rb"),
        ("def (", "spec/a_spec.rb"),
        ('RSpec.describe("a") { before(:all) { exit 0 }; it("b") { } }', "the suite"),
        ('RSpec.describe("a") { after(:all) { raise }; it("b") { } }', "the suite"),
    ],
)
def test_a_run_that_breaks_off_is_a_failure(repo, spec, failed):
    run = runs_of(repo, {"spec/a_spec.rb": spec}, {}).on_candidate("rspec", "acceptance")
    assert [each.id for each in run.failed] == [failed]


@needs_rspec
@pytest.mark.slow
def test_an_exit_while_the_specs_load_is_no_pass(repo):
    run = runs_of(repo, {"spec/a_spec.rb": "exit 0"}, {}).on_candidate("rspec", "acceptance")
    assert run.run.succeeded and run.problem


def test_a_command_covers_only_the_specs_that_it_runs_whole(tree):
    files = tree({})
    for command, covered, not_covered in [
        ("bundle exec rspec -f d --seed 1", "spec/a/b_spec.rb", "lib/a_spec.rb"),
        ("rspec --default-path test", "test/a_spec.rb", "spec/a_spec.rb"),
        ("bin/rspec spec/a_spec.rb spec/b_spec.rb:3", "spec/a_spec.rb", "spec/b_spec.rb"),
        ("rspec --tag fast", None, "spec/a_spec.rb"),
    ]:
        assert covered is None or recognise(command, files).covers(covered), command
        assert not recognise(command, files).covers(not_covered), command
