"""Check each receipt against its evidence, its plan, its claims and the receipt before it."""

from collections.abc import Iterator

from keepcoding.claims.graph import Graph
from keepcoding.claims.home import FILES, NESTED
from keepcoding.claims.parts import checkpoint_part_path
from keepcoding.claims.reserved import GATE_TOOL, gate_claim_text
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.plan import Phase, Plan
from keepcoding.domain.receipt import CitedFile, Receipt
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.workflow.verify.proof import MAX_FILE_BYTES, Checkpoint, Proof, UnreadableError, within_home


def audit(proof: Proof) -> list[Finding]:
    """Add findings to each checkpoint, and return the findings that belong to none."""
    graph = proof.claims
    by_path = {checkpoint.path: checkpoint.receipt for checkpoint in proof.checkpoints}
    for checkpoint in proof.checkpoints:
        if receipt := checkpoint.receipt:
            _check_evidence(checkpoint, receipt, proof)
            _check_chain(checkpoint, receipt, proof, by_path)
            if plan := _cited_plan(checkpoint, receipt, proof):
                for message in _unmet_requirements(receipt, plan, proof.checkpoints):
                    checkpoint.refuse(FindingCode.PLAN_NOT_MET, message)
            edits = _part_findings(receipt, proof) or claim_findings(receipt, graph, proof.graph.home.prefix)
            checkpoint.findings += edits
    receipts = list(filter(None, by_path.values()))
    if len(receipts) < len(by_path):  # what a damaged receipt cites is unknown, and it has been refused
        return []
    return [
        *_without_receipt(receipts, graph, proof.graph.home.prefix),
        *_edited_uncited_plans(receipts, proof),
    ]


def claim_findings(receipt: Receipt, graph: Graph, home: str) -> list[Finding]:
    """Check that a checkpoint's claims still agree with its receipt. They must, since claims never change."""
    problem = _claim_problem(receipt, graph)
    return (
        [Finding(code=FindingCode.CLAIMS_EDITED, message=problem, path=home + FILES["claims"])]
        if problem
        else []
    )


def _part_findings(receipt: Receipt, proof: Proof) -> list[Finding]:
    """Check the checkpoint's part of the graph against its hash, unless the graph has moved to the root."""
    path = NESTED.prefix + checkpoint_part_path(receipt.run_id)
    if proof.graph.home is not NESTED or (proof.sha256(path) or "").startswith(receipt.claims_hash or ""):
        return []
    message = f"The checkpoint's claims {'were edited' if path in proof.entries else 'are gone'}."
    return [Finding(code=FindingCode.CLAIMS_EDITED, message=message, path=path)]


def _is_intact(checkpoint: Checkpoint, cited: CitedFile, kind: str, proof: Proof) -> bool:
    path = proof.current_path(cited.path)
    digest = proof.sha256(path)
    if digest is None and path not in proof.entries:
        checkpoint.refuse(
            FindingCode(f"{kind}-missing"), f"The {kind} that this checkpoint cites is gone.", path
        )
    elif path in proof.files.too_large:
        message = (
            f"The {kind} that this checkpoint cites is larger than the limit of {MAX_FILE_BYTES:,} bytes."
        )
        checkpoint.refuse(FindingCode(f"{kind}-edited"), message, path)
    elif not (digest or "").startswith(cited.sha256):
        message = f"The {kind} that this checkpoint cites does not match its hash: it was edited."
        checkpoint.refuse(FindingCode(f"{kind}-edited"), message, path)
    else:
        return True
    return False


def _check_evidence(checkpoint: Checkpoint, receipt: Receipt, proof: Proof) -> None:
    for proven in receipt.commands:
        if _is_intact(checkpoint, proven.evidence, "evidence", proof):
            transcript = proof.content(proof.current_path(proven.evidence.path)) or b""
            first, last = transcript.partition(b"\n")[0], transcript.rstrip().rpartition(b"\n")[2]
            same_command = _without_spacing(first.decode(errors="replace")) == _without_spacing(
                f"$ {proven.command}"
            )
            if not same_command or last != f"[exit code {proven.exit_code}]".encode():
                message = (
                    f"The evidence does not show `{one_line(proven.command)}` exiting {proven.exit_code}."
                )
                checkpoint.refuse(FindingCode.EVIDENCE_CONTRADICTS, message, proven.evidence.path)


def _without_spacing(text: str) -> str:
    return "".join(character for character in text if character.isprintable() and character != " ")


def _check_chain(
    checkpoint: Checkpoint, receipt: Receipt, proof: Proof, by_path: dict[str, Receipt | None]
) -> None:
    if receipt.previous is None:
        follows = receipt.number == 1
    elif _is_intact(checkpoint, receipt.previous, "receipt", proof):
        earlier = by_path.get(receipt.previous.path)
        follows = bool(
            earlier and (earlier.project_id, earlier.number + 1) == (receipt.project_id, receipt.number)
        )
    else:
        return
    if not follows:
        checkpoint.refuse(
            FindingCode.RECEIPT_MISSING, f"Receipt {receipt.number} does not cite the one before it."
        )


def _cited_plan(checkpoint: Checkpoint, receipt: Receipt, proof: Proof) -> Plan | None:
    if not _is_intact(checkpoint, receipt.plan, "plan", proof):
        return None
    try:
        version = proof.plan(receipt.plan.path)
    except UnreadableError as error:
        checkpoint.refuse(FindingCode.PLAN_UNREADABLE, f"The plan {error}.", receipt.plan.path)
        return None
    if version.project_id != receipt.project_id:
        checkpoint.refuse(FindingCode.PLAN_NOT_MET, "The plan is another project's.", receipt.plan.path)
        return None
    return version.plan


def _unmet_requirements(receipt: Receipt, plan: Plan, checkpoints: list[Checkpoint]) -> Iterator[str]:
    """Yield each requirement of the plan that the receipt does not show as met."""
    if receipt.kind == "completion":
        done = {each.phase for each in checkpoints if each.project_id == receipt.project_id}
        done.update(receipt.reverified)
        yield from (f"The phase `{each.id}` has no receipt." for each in plan.phases if each.id not in done)
        required, needed = _required_to_complete(plan, receipt), ["acceptance"]
    elif phase := next((phase for phase in plan.phases if phase.id == receipt.phase), None):
        required, needed = phase.acceptance_commands, _needed_gates(phase, plan, receipt)
    else:
        yield f"The plan has no phase `{one_line(str(receipt.phase))}`."
        return
    passed = {gate.name for gate in receipt.gates if gate.outcome is Outcome.PASSED}
    refusing = [gate.name for gate in receipt.gates if gate.refuses]
    for name in dict.fromkeys([*refusing, *(name for name in needed if name not in passed)]):
        yield f"The receipt does not show the {name} gate as passed."
    again = [
        command
        for each in plan.phases
        if each.id in receipt.reverified
        for command in each.acceptance_commands
    ]
    shown = {proven.command for proven in receipt.commands if proven.exit_code == 0}
    for command in dict.fromkeys([*required, *again]):
        if command not in shown:
            yield f"The plan requires `{one_line(command)}`, and the receipt shows no pass of it."


def _required_to_complete(plan: Plan, receipt: Receipt) -> list[str]:
    """Return the commands that a completion must show as passed.

    A suite that already failed before the project began has a finding instead of a pass. The phases' own
    commands are then required in its place.
    """
    passed = {proven.command for proven in receipt.commands}
    failing = [command for command in plan.contract.full_suite if command not in passed][
        : len(already_failing_suites(receipt))
    ]
    passing = [command for command in plan.contract.full_suite if command not in failing]
    of_phases = [command for phase in plan.phases for command in phase.acceptance_commands]
    return passing if passing and not failing else passing + of_phases


def already_failing_suites(receipt: Receipt) -> list[Finding]:
    gates = (gate for gate in receipt.gates if gate.name == "acceptance")
    return [
        finding for gate in gates for finding in gate.findings if finding.code == FindingCode.ALREADY_FAILING
    ]


def _needed_gates(phase: Phase, plan: Plan, receipt: Receipt) -> list[str]:
    critic = plan.contract.critic
    asked_for = {
        "approvals": phase.requires_approval and receipt.kind == "checkpoint",
        "critic": phase.critic_blocking or bool(critic and critic.enabled and critic.blocking),
    }
    return ["scope", "secrets", "acceptance", *(name for name, asked in asked_for.items() if asked)]


def _claim_problem(receipt: Receipt, graph: Graph) -> str | None:
    if graph.unparsed:
        return "The claim graph cannot be parsed; `keep-coding claims check` says why."
    run = graph.by_id["runs"].get(receipt.run_id, {})
    if run.get("verdict") != "passed" or len(receipt.claim_ids) < len(receipt.commands):
        return f"The claim graph has no passed run {one_line(receipt.run_id)} for this checkpoint."
    claims = graph.by_id["claims"]
    if gone := [claim_id for claim_id in receipt.claim_ids if claim_id not in claims]:
        return f"The checkpoint's claim {one_line(gone[0])} is gone."
    for proven, claim_id in zip(receipt.commands, receipt.claim_ids, strict=False):
        claim = claims[claim_id]
        source = claim["source"] if isinstance(claim.get("source"), dict) else {}
        said = (source.get("command"), source.get("exit_code"), str(source.get("ref")).partition("#")[0])
        proved = (proven.command, proven.exit_code, within_home(proven.evidence.path))
        text = gate_claim_text(proven.command, proven.gate, receipt.code_tree)
        if said != proved or claim.get("object") != text:
            return f"The claim {one_line(claim_id)} and the receipt differ on what ran, or on which code."
    return None


def _without_receipt(receipts: list[Receipt], graph: Graph, home: str) -> Iterator[Finding]:
    """Find checkpoint runs with no receipt. This reveals a deleted last receipt, which no later receipt cites."""
    run_ids = {receipt.run_id for receipt in receipts}
    for run in graph.runs:
        if run.get("tool") == GATE_TOOL and run["id"] not in run_ids:
            message = (
                f"The checkpoint {one_line(run['id'])} has no receipt: it was deleted, or the run was forged."
            )
            yield Finding(code=FindingCode.RECEIPT_MISSING, message=message, path=home + FILES["runs"])


def _edited_uncited_plans(receipts: list[Receipt], proof: Proof) -> Iterator[Finding]:
    """Check the plan versions that no receipt cites against the hash in their file names."""
    cited = {receipt.plan.path for receipt in receipts}
    for path in proof.plan_paths:
        if path in cited:
            continue
        digest = proof.files.sha256(path)
        if digest is None or not path.endswith(f"-{digest[:8]}.json"):
            message = "The plan does not match its hash: it was edited."
            yield Finding(code=FindingCode.PLAN_EDITED, message=message, path=path)
