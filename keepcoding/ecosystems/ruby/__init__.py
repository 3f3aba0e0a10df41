"""Ruby."""

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules


class Ruby(Ecosystem):
    name = "ruby"
    paths = PathRules(other_suffixes="rb", test_code=r"(^|/)spec/.*\.rb$|_(spec|test)\.rb$")
    commands = CommandRules(interpreters="ruby", tests="rspec")
