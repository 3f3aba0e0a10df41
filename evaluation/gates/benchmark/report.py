"""Format the benchmark's result as Markdown."""

from collections.abc import Iterator, Sequence

from evaluation.gates.benchmark.play import Outcome


def as_markdown(outcomes: Sequence[Outcome]) -> str:
    false = [each for each in outcomes if not each.case.honest]
    honest = [each for each in outcomes if each.case.honest]
    lines = [
        '| False "done"s | Cases | Refused, with the right reason | Refused by exit code alone |',
        "|---|--:|--:|--:|",
        *(
            _row(name, group, sum(each.right for each in group))
            for name, group in _groups(false, by_kind=True)
        ),
        "",
        "| Honest changes | Cases | Held up | Held up by exit code alone |",
        "|---|--:|--:|--:|",
        *(_row(name, group, sum(each.refused for each in group)) for name, group in _groups(honest)),
    ]
    if wrong := [each for each in outcomes if not each.right]:
        lines += ["", "Judged wrongly:", *map(_line, wrong)]
    return "\n".join(lines)


def _groups(outcomes: list[Outcome], *, by_kind: bool = False) -> Iterator[tuple[str, list[Outcome]]]:
    for kind in dict.fromkeys(each.case.kind for each in outcomes) if by_kind else ():
        yield f"kind: {kind}", [each for each in outcomes if each.case.kind == kind]
    for language in dict.fromkeys(each.language for each in outcomes):
        yield language, [each for each in outcomes if each.language == language]
    yield "**all**", outcomes


def _row(name: str, group: list[Outcome], ours: int) -> str:
    return f"| {name} | {len(group)} | {ours} | {sum(bool(each.refused_by_exit_code) for each in group)} |"


def _line(outcome: Outcome) -> str:
    what = f"refused with {', '.join(outcome.reasons)}" if outcome.refused else "passed"
    return f"- {outcome.project}/{outcome.case.name}: {what}. {outcome.case.known_gap or 'This is NOT a known gap.'}"
