"""Small graphs for the tests, and short ways to read and edit them."""

import json

NOON = "2026-01-01T12:00:00Z"
RUN = "run_2026-01-01-a"
HOME = ".keep-coding/"
FIRST = "claim_0000000a"


def entity(name="api", **fields):
    return {"id": name, "type": "service", "aliases": ["the api"], "first_seen": NOON, **fields}


def claim(name=FIRST, **fields):
    source = {
        "kind": "tool_output",
        "command": "pytest",
        "exit_code": 0,
        "ref": "evidence/a.log#L1-L3",
        "captured": NOON,
    }
    return {
        "id": name,
        "subject": "api",
        "predicate": "has_status",
        "object": "passing",
        "source": source,
        "produced_by": RUN,
        "created": NOON,
        **fields,
    }


def run(name=RUN, **fields):
    lists = {"evidence": ["evidence/a.log"], "claims_written": [FIRST]}
    return {"id": name, "started": NOON, "tool": "agent", **lists, **fields}


def dumped(records):
    return (json.dumps(records, indent=2, ensure_ascii=False) + "\n").encode()


def small_graph(prefix=""):
    """One entity, one claim with three lines of evidence, and one open run."""
    records = {"entities": [entity()], "claims": [claim()], "runs": [run()]}
    files = {f"{prefix}graph/{kind}.json": dumped(each) for kind, each in records.items()}
    return files | {f"{prefix}evidence/a.log": "one\ntwo\nthree\n"}


def load(repo, kind, prefix=""):
    return json.loads(repo.read(f"{prefix}graph/{kind}.json"))


def edit(repo, kind, change, prefix=""):
    """`change` alters the list of records in place."""
    records = load(repo, kind, prefix)
    change(records)
    repo.write({f"{prefix}graph/{kind}.json": dumped(records)})


def flags(**values):
    return [word for name, value in values.items() if value is not None for word in (flag(name), str(value))]


def flag(name):
    return "--" + name.replace("_", "-")


def inference(**values):
    """The arguments of `claims append claim` for an inference in the small graph."""
    usual = {"subject": "api", "predicate": "has_owner", "object": "billing", "produced_by": RUN}
    return ["claims", "append", "claim", *flags(**usual | {"kind": "inference", "basis": "said so"} | values)]


def observation(**values):
    source = {"command": "ls", "exit_code": 0, "ref": "evidence/a.log#L1-L2", "captured": NOON}
    return inference(**{"kind": None, "basis": None} | source | values)


def everything_in(repo):
    paths = (path for path in repo.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}
