"""Run commands. Every command that Keep Coding runs is checked against the policy here, and attested."""

import json
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from platformdirs import user_cache_path

from keepcoding.domain.attestation import Attestation
from keepcoding.domain.command_line import CommandLine, parse_command
from keepcoding.domain.environment import visible_variables
from keepcoding.domain.errors import OperationalError, PrerequisiteError, RefusedError
from keepcoding.domain.launchers import folder_chosen_by
from keepcoding.domain.paths import resolve
from keepcoding.domain.policy import ApprovedCommands, Policy, fits, is_among, is_path
from keepcoding.domain.programs import names_of
from keepcoding.domain.receipt import sha256
from keepcoding.domain.text import one_line, storable
from keepcoding.domain.verdicts import CommandRun
from keepcoding.execution import attestations
from keepcoding.execution.arguments import expand_arguments
from keepcoding.execution.bytecode import fresh_bytecode
from keepcoding.execution.command_output import clean_run_output, clean_text
from keepcoding.execution.policy_file import load_policy
from keepcoding.execution.removed_variables import RemovedVariables, question_for_operator
from keepcoding.execution.sandbox_policy import ForbiddenWriteError, SandboxPolicy
from keepcoding.execution.toolchain import Toolchain
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.system import disks
from keepcoding.system.clock import timestamp
from keepcoding.system.files import close_to_others, make_private_folder
from keepcoding.system.processes import ProcessResult, run_process
from keepcoding.system.scratch import scratch_folder
from keepcoding.system.secrets.private_data import portable_command

_MAX_FILES_NAMED = 100


@dataclass(frozen=True)
class Job:
    command: str  # what the policy checks, and what a user would run again
    purpose: str
    workdir: Path
    tree: str  # the id of the Git tree that `workdir` holds
    timeout_ms: int
    write_scopes: tuple[str, ...] = ()
    edited: Sequence[str] | None = None  # the phase's files, if known; only the others may reuse bytecode
    argv: Sequence[str] | None = None  # what really runs, where we added options; no NAME=value words
    template: str | None = None  # the plan's commandTemplate that `command` was expanded from
    env: Mapping[str, str] = field(default_factory=dict)  # our additions, which win over all others
    writable: tuple[Path, ...] = ()  # our scratch folders
    stdin: bytes | None = None
    parse_stdout: bool = False  # keep standard error apart, and fill `CommandRun.raw_stdout`
    keep_output: bool = (
        False  # Fill `CommandRun.raw_stdout`, with standard error mixed in unless it is kept apart.
    )
    script: str = ""  # the text of what a Git hook runs
    git_hook: bool = False  # the repository's own hook, given by `argv`


class CommandExecutor:
    """This reads the policy once, so that a command cannot change the rules for the next one.

    `allowed_commands` is an additional exact list, which a server sets. `report` shows progress, and may
    raise.
    """

    def __init__(
        self,
        repo: Repository,
        *,
        allowed_commands: tuple[str, ...] | None = None,
        report: Callable[[str], None] = lambda message: None,
        policy_of: Repository | None = None,
    ) -> None:
        self.policy, self._policy_source, self._policy_path = load_policy(policy_of or repo)
        self._repo = repo
        self._allowed_commands = allowed_commands
        self._report = report
        self._removed = RemovedVariables(repo, self.policy)

    @property
    def allows_only_listed_commands(self) -> bool:
        return self._allowed_commands is not None or self.policy.allowed_commands is not None

    def run(self, job: Job) -> CommandRun:
        """Run the job. A denial or a missing program raises, but a command that fails is returned as a result."""
        policy = self.policy.for_critic() if job.purpose == "critic" else self.policy
        sandbox_policy = SandboxPolicy(policy)
        tools = Toolchain(self._repo, job.workdir, _folder_of(job))
        with self._attested(job, policy, sandbox_policy, tools) as attestation, ExitStack() as cleanup:
            line = _parse(job)
            _require_folder(line, tools)
            variables = _variables(job, line, policy, tools)
            self._require_allowed(job, line, tools, variables["PATH"], sandbox_policy)
            self._require_variables_decided(job, variables)
            argv = expand_arguments(job.argv or line.argv, job.command, tools.cwd)
            executable = tools.find(argv[0], variables["PATH"])
            if executable is None:
                raise _missing(argv[0], tools, variables["PATH"])
            scratch = self._make_scratch_folders(job, variables, policy, sandbox_policy, tools, cleanup)
            attestation.executable_path = clean_text(str(executable), tools.trees)
            attestation.executable_sha256 = attestations.hash_of_program(executable, self._cache / "programs")
            attestation.environment_keys = sorted(map(storable, variables))

            sandbox = sandbox_policy.prefix(
                self._repo, tools.workdir, job.write_scopes, [*job.writable, *scratch], tools.cwd
            )
            with self._audited(job, sandbox_policy, attestation), sandbox as prefix:
                words = [*prefix, str(executable), *argv[1:]]
                finished = self._execute(job, words, tools.cwd, variables, attestation)
                output = clean_run_output(finished.output + finished.errors, variables, tools.trees)
                attestation.exit_code = finished.exit_code
                attestation.timed_out = finished.stopped == "timeout"
                attestation.output_limit_exceeded = finished.stopped == "output-limit"
                attestation.output_sha256 = sha256(output.encode())
            full_disk = finished.exit_code and disks.full_disk_behind_failure(
                output, job.workdir, disks.temp_folder()
            )
        if full_disk:  # the failure says nothing about the code, so it must not count as a test result
            message = f"`{attestation.command}` failed while the disk of {full_disk} was full."
            raise OperationalError("disk-error", message, disks.FREE_SPACE)
        return CommandRun(
            command=job.command,
            purpose=job.purpose,
            exit_code=finished.exit_code,
            output=output,
            started_at=attestation.started_at,
            duration_ms=finished.duration_ms,
            stopped=finished.stopped,
            attestation=attestation.model_dump(mode="json", exclude_none=True, exclude={"environment_keys"}),
            raw_stdout=finished.output if job.parse_stdout or job.keep_output else b"",
        )

    def _require_allowed(
        self, job: Job, line: CommandLine, tools: Toolchain, search_path: str, sandbox_policy: SandboxPolicy
    ) -> None:
        ask_the_operator = f"Ask the operator, who can change that in {self._policy_path}."
        if sandbox_policy.unmet_requirement:
            raise _denied(
                job,
                sandbox_policy.unmet_requirement,
                f"Install bubblewrap, if it is missing. {ask_the_operator}",
            )
        if job.git_hook:
            if not self.policy.allow_git_hooks:
                raise _denied(job, "it does not allow the repository's Git hooks", ask_the_operator)
            return
        if job.purpose == "critic" and job.command == self.policy.critic_command:
            return

        template = job.template if job.template and fits(job.command, job.template) else None

        def is_listed(commands: Sequence[str]) -> bool:
            listed = [*commands, *(portable_command(each, self._repo.root) for each in commands)]
            return any(is_among(command, listed) for command in (job.command, template) if command)

        if self._allowed_commands is not None and not is_listed(self._allowed_commands):
            hint = "Ask the operator to add it to KEEP_CODING_ALLOWED_COMMANDS_JSON and restart the server."
            if isinstance(self._allowed_commands, ApprovedCommands):
                hint = "Save or amend the plan with it through this server, and ask the operator to approve that."
                raise _denied(
                    job, "this server runs only the commands of a plan that the operator approved", hint
                )
            raise _denied(job, "it is not among the exact commands that this server may run", hint)
        if self.policy.allowed_commands is not None:
            if not is_listed(self.policy.allowed_commands):
                wanted = shlex.quote(template or job.command)
                raise _denied(
                    job, "it is not among the exact commands allowed", _allow(f"--command {wanted}")
                )
            return
        program = line.argv[0]
        executable = tools.find(program, search_path)
        if executable is None:
            raise _missing(program, tools, search_path)
        if not _is_allowed(executable, self.policy, tools):
            raise _denied(job, f"`{program}` is not an allowed program", _allow(shlex.quote(program)))

    def _require_variables_decided(self, job: Job, variables: Mapping[str, str]) -> None:
        if job.purpose == "critic":  # it is the operator's program, and the operator names its variables
            return
        texts = {f"the {job.command}": job.script} if job.git_hook else {f"`{job.command}`": job.command}
        uses = self._removed.uses(job.tree, texts)
        if missing := {name: place for name, place in uses.items() if name not in variables}:
            raise question_for_operator(missing)

    def _make_scratch_folders(
        self,
        job: Job,
        variables: dict[str, str],
        policy: Policy,
        sandbox_policy: SandboxPolicy,
        tools: Toolchain,
        cleanup: ExitStack,
    ) -> list[Path]:
        """Make the folders that the command may always write to, and name them in `variables`."""
        sandboxed = sandbox_policy.backend == "bubblewrap"
        # Bytecode that a sandboxed command wrote must never be loaded outside the sandbox.
        bytecode = self._repo.state_dir / "sandbox-bytecode" if sandboxed else self._cache / "bytecode"
        owner = f"{self._repo.root} {tools.workdir == self._repo.root}"
        cleanup.enter_context(fresh_bytecode(bytecode, tools.workdir, owner, job.edited))
        variables["PYTHONPYCACHEPREFIX"] = str(bytecode)
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # otherwise every run would compile every dependency
        if not sandboxed and policy.allowed_environment is None:
            return []
        make_private_folder(bytecode)
        scratch = cleanup.enter_context(scratch_folder("run"))
        variables.setdefault("HOME", str(scratch))
        variables.update(dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(scratch)))
        if sandboxed and "XDG_CACHE_HOME" not in policy.fixed_environment:
            variables["XDG_CACHE_HOME"] = str(scratch / "cache")
        return [bytecode, scratch]

    def _execute(
        self, job: Job, argv: list[str], cwd: Path, variables: Mapping[str, str], attestation: Attestation
    ) -> ProcessResult:
        step = f"Running {one_line(attestation.command, 100)}"
        self._report(step)

        def show_progress(seconds: float, latest_line: str) -> None:
            shown = clean_run_output(latest_line.encode(), variables, ()).strip()
            self._report(" · ".join(filter(None, [step, f"{seconds:.0f} s", shown])))

        try:
            return run_process(
                argv,
                cwd=cwd,
                env=variables,
                timeout_ms=min(job.timeout_ms, self.policy.max_timeout_ms or job.timeout_ms),
                max_output_bytes=self.policy.max_output_bytes,
                stdin=job.stdin,
                separate_errors=job.parse_stdout,
                while_running=show_progress,
            )
        except OSError as error:
            if error.filename != argv[0]:
                raise
            raise PrerequisiteError(
                "missing-program",
                f"`{attestation.command}` cannot be started: {error.strerror}.",
                "A script must be executable (chmod +x), and its #! line must name an installed program.",
            ) from None

    @contextmanager
    def _audited(self, job: Job, sandbox_policy: SandboxPolicy, attestation: Attestation) -> Iterator[None]:
        if not sandbox_policy.audits_writes:
            yield
            return
        place = Repository.at(job.workdir)
        before = snapshot(place)
        yield
        written = [storable(change.path) for change in place.changes(before, snapshot(place))]
        attestation.produced_files = written[:_MAX_FILES_NAMED]
        if forbidden := sandbox_policy.forbidden_among(written):
            raise _denied(
                job,
                f"it wrote {one_line(', '.join(forbidden))}, against the write rules",
                f"Undo those writes, and fix the command. The rules are in {self._policy_path}.",
                ForbiddenWriteError,
            )

    @contextmanager
    def _attested(
        self, job: Job, policy: Policy, sandbox_policy: SandboxPolicy, tools: Toolchain
    ) -> Iterator[Attestation]:
        """Write the attestation to disk before the caller gets the result or the error."""
        attestation = Attestation(
            command=clean_text(job.command, tools.trees),
            purpose=job.purpose,
            backend=sandbox_policy.backend,
            capabilities=sandbox_policy.capabilities,
            command_spec_hash=sha256(json.dumps([job.command, list(job.argv or ())]).encode()),
            policy_hash=self.policy.digest,
            policy_source=self._policy_source,
            network=policy.network_rule,
            project_writes=policy.project_writes,
            write_scopes=list(job.write_scopes),
            input_tree_hash=job.tree,
            started_at=timestamp(),
        )
        try:
            yield attestation
            attestation.outcome = "ran"
        except (RefusedError, PrerequisiteError) as error:
            attestation.outcome = "missing-program" if error.code.startswith("missing-") else "denied"
            attestation.reason = clean_text(error.message, tools.trees)
            raise
        finally:
            attestation.finished_at = timestamp()
            attestations.record(self._repo, attestation)

    @cached_property
    def _cache(self) -> Path:
        """Return a cache folder. Repositories share it, so that Python's own library is compiled once."""
        shared = user_cache_path("keep-coding", appauthor=False)
        with suppress(OSError):
            make_private_folder(shared)
        close_to_others(shared)  # it holds the bytecode of the user's code
        if os.access(shared, os.W_OK):
            return shared
        make_private_folder(self._repo.state_dir)
        return self._repo.state_dir / "cache"


def _parse(job: Job) -> CommandLine:
    if job.git_hook and job.argv:
        return CommandLine({}, list(job.argv))
    try:
        return parse_command(job.command)
    except ValueError as error:
        raise RefusedError(
            "invalid-command", f"`{one_line(job.command)}` cannot be run. {error}", "Correct the command."
        ) from None


def _folder_of(job: Job) -> str:
    try:
        return _parse(job).folder
    except RefusedError:  # It is raised again once the refusal can be attested.
        return ""


def _require_folder(line: CommandLine, tools: Toolchain) -> None:
    """Check the command's own folder, and the one that a launcher moves on to."""
    for name in filter(None, (line.folder, resolve(line.folder, folder_chosen_by(line.argv)))):
        folder = Path(os.path.realpath(tools.workdir / name))
        is_outside = name == line.folder and not folder.is_relative_to(tools.workdir)
        if is_outside or not folder.is_dir():
            problem = "is a link that leaves the repository" if is_outside else "does not exist"
            raise PrerequisiteError(
                "missing-folder",
                f"A command runs in the folder `{one_line(name)}`, which {problem}.",
                "Create the folder, or correct the command with `keep-coding plan amend`.",
            )


def _variables(job: Job, line: CommandLine, policy: Policy, tools: Toolchain) -> dict[str, str]:
    variables = visible_variables(os.environ, policy)
    if job.git_hook and "HOME" in os.environ:
        variables["HOME"] = os.environ["HOME"]
    variables |= tools.variables(variables | policy.fixed_environment)
    fixed = {name: value for name, value in policy.fixed_environment.items() if name != "PATH"}
    variables |= {**line.settings, **fixed, **job.env, "KEEP_CODING_EXECUTION": "1"}
    return variables | tools.redirected_imports(variables)


def _is_allowed(executable: Path, policy: Policy, tools: Toolchain) -> bool:
    paths = (tools.workdir / os.path.expanduser(entry) for entry in policy.programs if is_path(entry))
    if os.path.realpath(executable) in map(os.path.realpath, paths):
        return True
    if tools.is_in_project(executable):
        if policy.allows_project_programs:
            return True
        if not tools.is_installed_tool(executable):
            return False  # otherwise any script named `python` would be allowed
    return bool(names_of(executable.name) & policy.program_names)


def _denied(job: Job, reason: str, hint: str, kind: type[RefusedError] = RefusedError) -> RefusedError:
    return kind("policy-denied", f"The policy denies `{one_line(job.command)}`: {reason}.", hint)


def _allow(arguments: str) -> str:
    return f"Ask the operator, who can allow it with: keep-coding policy allow {arguments}"


def _missing(program: str, tools: Toolchain, search_path: str) -> PrerequisiteError:
    where = "does not exist" if is_path(program) else "was not found on PATH"
    near = [name for name in (f"{program}3", f"./{program}") if tools.find(name, search_path)]
    hint = (
        f"`{near[0]}` is there: name that in the command." if near else "Install it, or correct the command."
    )
    return PrerequisiteError("missing-program", f"The program `{one_line(program)}` {where}.", hint)
