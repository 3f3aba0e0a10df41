"""The configuration: which tasks to run, and the command of each arm."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.model import Model, in_words
from keepcoding.evaluation import formats
from keepcoding.evaluation.fields import Command, Milliseconds, PathText, Pattern, Repetitions, TreePath, Word
from keepcoding.system.resources import bundled

ArmName = Literal["baseline", "keepCoding"]
ARMS: tuple[ArmName, ...] = get_args(ArmName)

_VariableName = Annotated[
    str,
    Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"),
    in_words("A variable's name is letters, digits or underscores, and starts with no digit."),
]


class Arm(Model):
    # A list of words, with no shell. `{repo}`, `{promptFile}`, `{homeDir}`, `{configDir}` and `{python}` are filled
    # in.
    command: Command
    # Commands that run first. What they change is not counted as the agent's edits.
    setup: list[Command] = Field(default_factory=list)
    # Added to your own, with a private `TMPDIR`.
    environment: dict[_VariableName, Word] = Field(default_factory=dict)


class Config(formats.Versioned):
    """Paths are relative to the folder that holds the file."""

    baseline: Arm  # The arm without Keep Coding.
    keep_coding: Arm  # The arm with it.
    run: Arm | None = None  # With `--run`, this takes the place of `keepCoding`.
    output_directory: PathText
    # A manifest, `{"schemaVersion": 1, "repetitions": 3, "tasks": [...]}`, or a folder of task folders. By default
    # the bundled corpus.
    corpus_file: PathText | None = None
    extra_tasks: list[PathText] = Field(default_factory=list)  # Task folders to add to the corpus.
    task_ids: list[str] = Field(default_factory=list)  # By default all tasks.
    repetitions: Repetitions | None = None  # From 1 to 10; by default the manifest's, or 3.
    # For the agent, at least 1000. Then its process group is killed. A setup command gets at least ten minutes.
    timeout_ms: Milliseconds = 1_800_000
    seed: int = 0  # Decides the order of the runs.
    prompt_suffix: str = ""  # Added to every prompt, in both arms.
    # Matches a last message that admits to not being done.
    blocked_pattern: Pattern = r"(?i)^\W*status\W+blocked\b"
    version_command: Command | None = None  # Prints the agent's version, for the report.
    # Variables that must be set; `A|B` asks for either.
    required_environment: list[PathText] = Field(default_factory=list)
    home: Literal["inherit", "empty"] = "inherit"  # `empty` gives each run a new home.
    # The files of an empty home, as paths and their text.
    home_files: dict[TreePath, str] = Field(default_factory=dict)
    # `bubblewrap` insists on it, and `none` goes without.
    sandbox: Literal["auto", "bubblewrap", "none"] = "auto"
    hidden: list[PathText] = Field(default_factory=list)  # More paths to hide from a run.
    visible: list[PathText] = Field(default_factory=list)  # Paths inside hidden folders to show read-only.

    def arm(self, name: ArmName) -> Arm:
        return self.baseline if name == "baseline" else self.keep_coding

    def commands(self) -> list[list[str]]:
        """Return the commands of both arms, including their setup commands."""
        return [command for arm in map(self.arm, ARMS) for command in (*arm.setup, arm.command)]


def built_in_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted((bundled("evaluation") / "configs").glob("*.toml"))}


def load_config(name: str, directory: Path) -> tuple[Config, Path]:
    """Read a file or a built-in configuration. Also return the folder that its paths are relative to."""
    path, built_in = directory / name, built_in_configs()
    if name in built_in and not path.is_file():
        return formats.read(Config, built_in[name], "configuration"), directory.resolve()
    if not path.exists():
        raise PrerequisiteError(
            "unreadable-file",
            f"The configuration {path} does not exist.",
            f"Name a file, or a built-in configuration: {', '.join(built_in)}.",
        )
    return formats.read(Config, path, "configuration"), path.parent.resolve()


def resolve(folder: Path, place: str) -> Path:
    return (folder / Path(place).expanduser()).resolve()
