"""Java, Kotlin, Scala and Groovy."""

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules


class Jvm(Ecosystem):
    name = "jvm"
    paths = PathRules(
        other_suffixes="java kt scala groovy",
        # Many product classes are named `…Test` or `…Spec`, so only the folder can tell.
        test_code=r"(^|/)src/(test|it/(java|scala|kotlin|groovy)|[a-z]\w*Test)/",
    )
    commands = CommandRules(builds="javac")
