"""Pick the fast path for the busiest commands, or else the full command line."""

import gc
import sys

# Each module has `answer(argv) -> int | None`; None hands the call on to the full command line.
FAST_PATHS = {
    "hook": "keepcoding.hooks.fast_path",
    "status": "keepcoding.briefing.fast_path",
    "context": "keepcoding.briefing.fast_path",
    "poll": "keepcoding.briefing.fast_path",
    "claims": "keepcoding.claims.fast_path",
}


def run(argv: list[str]) -> int:
    if argv and argv[0] in FAST_PATHS:
        exit_code: int | None = __import__(FAST_PATHS[argv[0]], fromlist=["answer"]).answer(argv)
        if exit_code is not None:
            return exit_code

    from keepcoding.cli import app

    return app.run(argv)


def main() -> None:
    from keepcoding.system import streams

    gc.set_threshold(200_000, 50, 100)  # imports make few cycles, and collecting through them is slow
    streams.use_utf8()
    streams.exit_after(run, sys.argv[1:])


if __name__ == "__main__":
    main()
