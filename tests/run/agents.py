"""A scripted agent for `run --agent`: a shell script for each start of each step."""

import json
import shlex
import subprocess
import time

from tests.projects import phase, plan

_DISPATCH = """\
key=${KEEP_CODING_PHASE:-$KEEP_CODING_STEP}
[ "$KEEP_CODING_STEP" = review ] && key=review
HERE=$(dirname "$0")
echo "$key" >> "$HERE/starts"
number=$(grep -cx "$key" "$HERE/starts")
cat > "$HERE/$key.$number.prompt"
pwd > "$HERE/$key.folder"
[ -f "$HERE/$key.$number.sh" ] || number=last
. "$HERE/$key.$number.sh"
"""


class Agent:
    def __init__(self, repo, folder):
        self.repo, self.folder = repo, folder
        folder.mkdir()
        (folder / "agent.sh").write_text(_DISPATCH)
        (folder / "request.md").write_text("Extend the cart, please.\n")
        self.arguments = ["run", "--agent", f"sh {folder}/agent.sh", "--prompt", str(folder / "request.md")]

    def does(self, **scripts):
        """Each step gets a script, or a list with one for each start. The last is repeated."""
        for key, given in scripts.items():
            listed = [given] if isinstance(given, str) else given
            for number, script in [*enumerate(listed, 1), ("last", listed[-1])]:
                (self.folder / f"{key}.{number}.sh").write_text(f"{script}\n")
        return self

    def plans(self, *phases, **contract):
        return self.does(plan=says(plan(*phases, **contract)))

    def run(self, *options):
        return self.repo.cli(*self.arguments, "--json", *options)

    def spawn(self, *options):
        command = [self.repo.PROGRAM, *self.arguments, *options]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.repo.root, text=True, **streams)

    @property
    def starts(self):
        return (self.folder / "starts").read_text().split()

    def prompt(self, key, number=1):
        return (self.folder / f"{key}.{number}.prompt").read_text()


def says(document):
    return f"printf '%s\\n' 'Here it is.' '```json' {shlex.quote(json.dumps(document))} '```'"


def writes(path, text="work\n"):
    return f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(text)} > {path}'


def own(name, **fields):
    """A phase with a folder of its own."""
    return phase(name, **{"allowedScope": [f"{name}/**"], **fields})


def statuses(result):
    return {each["id"]: (each["status"], each["attempts"]) for each in result.json["phases"]}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
