"""Tell whether a prompt asks for a project, or is large enough to need one."""

MARKERS = ("@keep coding", "@keep-coding", "keep-coding:activate")
_MAX_CHARACTERS_READ = 20_000
_LARGE_JOB_WORDS = (
    *("implement", "refactor", "migrat", "rewrite", "redesign", "build ", "port ", "integrat"),
    *("end-to-end", "end to end", "from scratch", "across the", "architecture", "phases"),
)

SUGGESTION = (
    "This looks like a long job: offer to run it under Keep Coding (the user writes `@keep coding`, "
    "or you pipe the request to `keep-coding init`)."
)


def marked_request(prompt: str) -> str | None:
    """Return the prompt without its `@keep coding` marker, or None if it has no marker."""
    if "@" not in prompt and ":activate" not in prompt:
        return None
    # Unlike lower(), this keeps every character in its place.
    folded = prompt.encode("ascii", "replace").lower().decode()
    for marker in MARKERS:
        end = 0
        while (start := folded.find(marker, end)) >= 0:
            end = start + len(marker)
            before, after = folded[start - 1 : start], folded[end : end + 1]
            if not (before.isalnum() or before == "`" or after.isalnum() or after == "/"):
                return f"{prompt[:start].rstrip(' ')} {prompt[end:].lstrip(' :,')}".strip()
    return None


def is_large(prompt: str) -> bool:
    """Require several signs, because a pasted log is long and a question may say "implement"."""
    prose = "".join(prompt[:_MAX_CHARACTERS_READ].lower().split("```")[::2])
    items = sum(_is_list_item(line.strip()) for line in prose.splitlines())
    jobs = sum(word in prose for word in _LARGE_JOB_WORDS)
    length = (len(prose) >= 300) + (len(prose) >= 800)
    return length + (items >= 3) * 2 + (items >= 6) + min(jobs, 3) >= 4


def _is_list_item(line: str) -> bool:
    return line.startswith(("- ", "* ")) or (
        line[:1].isdigit() and line.lstrip("0123456789")[:2] in (". ", ") ")
    )


def initialise(directory: str, request: str) -> str | None:
    """Begin a project. On failure, return a message for the agent to pass on."""
    from pathlib import Path

    from keepcoding.domain.errors import KeepCodingError
    from keepcoding.operations.catalogue import Call
    from keepcoding.operations.project import init

    if not request:
        return "Keep Coding was given no request. Ask what the job is, and pipe it to `keep-coding init`."
    try:
        init(Call(Path(directory)), prompt=request)
    except KeepCodingError as error:
        return f"Keep Coding could not begin a project: {error.message[:1000]} {error.hint}"
    return None
