"""A plan is a contract and a DAG of phases."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from keepcoding.domain.command_line import JUNIT_VARIABLE, format_settings, in_folder, split_folder
from keepcoding.domain.model import Model, in_words, problems_in

MAX_PHASES = 2000
DEFAULT_TIMEOUT_MS = 600_000
_MAX_AMOUNT = 10**15


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _require_min_length(text: str) -> str:
    """Count bytes, because Chinese or Japanese says as much in fewer characters."""
    if len(text.encode(errors="replace")) < 10:
        raise ValueError("It should have at least 10 characters")
    return text


def not_a_placeholder(text: str) -> str:
    """Refuse the words that stand for the user's own in the commands that we print."""
    if text.strip() in ("WHY", "ANSWER", "HOW", "WHAT", "REASON", "TEXT"):
        raise ValueError(f"`{text.strip()}` is only a placeholder. Write your own words in its place.")
    return text


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower_case)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Explanation = Annotated[Text, AfterValidator(not_a_placeholder)]
Sentence = Annotated[Text, AfterValidator(_require_min_length)]
PhaseId = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^[a-z0-9][a-z0-9-]{1,63}$"),
    in_words("An id is 2 to 64 lower-case letters, digits or hyphens, and starts with no hyphen."),
]
Amount = Annotated[int, Field(gt=0, le=_MAX_AMOUNT), BeforeValidator(_reject_bool)]
Count = Annotated[int, Field(ge=0, le=_MAX_AMOUNT), BeforeValidator(_reject_bool)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_reject_bool)]


_EnvName = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"),
    in_words("A variable's name has only letters, digits and underscores."),
]


def _scalar_as_text(value: object) -> object:
    """YAML and TOML read `PORT: 8000` and `CI: true` as a number and a boolean."""
    return str(value).lower() if isinstance(value, int | float) else value


class CommandObject(Model):
    """A command with a folder and variables. It means the same as `cd DIR && NAME=value COMMAND`."""

    run: Text
    cwd: str = Field("", description="The folder that it runs in, as a path from the root.")
    env: dict[_EnvName, Annotated[str, BeforeValidator(_scalar_as_text)]] = {}
    junit: str = Field("", description="The file, folder or glob, from `cwd`, where it writes JUnit XML.")

    def as_text(self) -> str:
        folder, rest = split_folder(in_folder(self.cwd.strip().replace("\\", "/"), self.run))
        settings = self.env | ({JUNIT_VARIABLE: self.junit} if self.junit else {})
        return in_folder(folder, " ".join([*format_settings(settings), rest]))


def command_text(value: object) -> object:
    """Return the text of a command that is given as an object. Any other value is returned as it is."""
    try:
        return CommandObject.model_validate(value).as_text() if isinstance(value, dict) else value
    except ValidationError as error:
        raise ValueError(" ".join(map(str, problems_in(error, CommandObject)))) from None


# Both forms are read, and the rest of the program sees only text.
Command = Annotated[Text, BeforeValidator(command_text, json_schema_input_type=Text | CommandObject)]


class Budget(Model):
    max_tokens: Amount | None = None
    max_cost_usd: Annotated[float, Field(gt=0), BeforeValidator(_reject_bool)] | None = None
    max_wall_clock_ms: Amount | None = None


class Critic(Model):
    enabled: bool = True
    blocking: bool = False


class SelectiveTests(Model):
    command_template: Command | None = Field(
        None, description="Runs some test files; `{tests}` stands for them."
    )
    full_suite_commands: list[Command] = Field(
        [], description="Run by `complete`, and when impact is unknown."
    )


class Contract(Model):
    goal: Sentence
    non_goals: list[Text] = []
    constraints: list[Text] = []
    invariants: list[Text] = []
    deliverables: list[Text] = Field(min_length=1)
    done_when: list[Text] = Field(min_length=1)
    budget: Budget | None = None
    critic: Critic | None = None
    selective_tests: SelectiveTests | None = None
    playbook_opt_in: bool = False
    assumption_confidence_threshold: Share = 0.6
    timeout_ms: Amount | None = Field(None, description="For each command, unless its phase says otherwise.")

    @property
    def full_suite(self) -> list[str]:
        return self.selective_tests.full_suite_commands if self.selective_tests else []

    @property
    def command_template(self) -> str | None:
        return self.selective_tests.command_template if self.selective_tests else None


class Phase(Model):
    id: PhaseId
    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] = ""
    goal: Text
    dependencies: list[Text] = []
    allowed_scope: list[Text] = Field(
        min_length=1, description="Globs from the root that the phase may change."
    )
    rewrites_tests: list[Text] = Field([], description="Test files whose expectations this phase changes.")
    acceptance_commands: list[Command] = Field(
        min_length=1, description="Run with no shell; each must exit 0."
    )
    max_attempts: Annotated[int, Field(ge=1, le=10), BeforeValidator(_reject_bool)] = 3
    verification_kind: Annotated[Literal["code", "maintenance", "tests", "non-code"], AnyCase] = Field(
        "code",
        description="`code` needs a test that goes from red to green; `maintenance` only breaks nothing.",
    )
    budget: Budget | None = None
    timeout_ms: Amount | None = Field(None, description=f"For each command; by default {DEFAULT_TIMEOUT_MS}.")
    requires_approval: bool = False
    approval_prompt: Text | None = None
    critic_blocking: bool = False
    parallel_safe: bool = False

    def timeout_under(self, contract: Contract) -> int:
        return self.timeout_ms or contract.timeout_ms or DEFAULT_TIMEOUT_MS


class Plan(Model):
    contract: Contract
    phases: list[Phase] = Field(min_length=1, max_length=MAX_PHASES)

    @property
    def commands(self) -> list[str]:
        """Return the acceptance commands and the full suite, each once."""
        of_phases = (command for phase in self.phases for command in phase.acceptance_commands)
        return list(dict.fromkeys([*of_phases, *self.contract.full_suite]))


class Amendment(Model):
    reason: Sentence
    base_version: Amount | None = Field(None, description="The plan version that this was written against.")
    add_phases: list[Phase] = Field([], max_length=MAX_PHASES)
    supersede_phase_ids: list[Text] = []
    contract_patch: dict[str, object] | None = Field(
        None, description="Replaces fields of the contract; `budget` and `critic` are merged."
    )
    phase_patches: dict[str, dict[str, object]] = Field(
        {}, description="Replaces fields of unfinished phases, by phase id; `budget` is merged."
    )
