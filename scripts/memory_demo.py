"""Show that memory outlives its processes and keeps track of time. Each of the five steps is a new process.

Usage: python scripts/memory_demo.py
It works in a throw-away repository, and in a namespace of its own where KEEP_CODING_MEMORY_URL is set.
"""

import json
import os
import subprocess
import sys
import tempfile
import uuid

T1, T2 = "2024-01-15T09:00:00Z", "2025-06-01T09:00:00Z"
QUESTION = "Where does Alice work?"


def main() -> int:
    os.environ["KEEP_CODING_MEMORY_NAMESPACE"] = f"demo-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KEEP_CODING_STATE_DIR"] = os.path.join(folder, "state")

        def memory(step: str, *arguments: str) -> dict:
            print(f"{step}: keep-coding memory {subprocess.list2cmdline(arguments)}", flush=True)
            command = [sys.executable, "-m", "keepcoding", "-C", folder, "memory", *arguments, "--json"]
            finished = subprocess.run(command, stdout=subprocess.PIPE, text=True)
            if finished.returncode != 0:
                sys.exit(finished.stdout)
            return json.loads(finished.stdout)

        def teach(step: str, company: str, time: str) -> dict:
            fact = f"Person:Alice works_at Company:{company}"
            return memory(step, "remember", f"Alice works at {company}", "--fact", fact, "--timestamp", time)

        print("1. reset: git init", flush=True)
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        teach("2. teach", "Acme", T1)
        contradiction = teach("3. contradict", "Beta", T2)
        now = memory("4. recall", "search", QUESTION, "--context")
        then = memory("5. recall at T1", "search", QUESTION, "--at", T1)

    goals = {
        "G1 the recalled facts hold Beta and not Acme": "Beta" in facts(now) and "Acme" not in facts(now),
        "G2 the contradiction invalidated an edge": contradiction["edgesInvalidated"] >= 1,
        "G3 recall at T1 holds Acme": "Acme" in facts(then) and "Beta" not in facts(then),
        "G4 the context block holds Beta": "Beta" in now["context"],
    }
    print(f"\n{now['context']}\n")
    for goal, met in goals.items():
        print(f"{'PASS' if met else 'FAIL'} {goal}")
    return 0 if all(goals.values()) else 1


def facts(reply: dict) -> str:
    return "\n".join(hit["text"] for hit in reply["hits"] if hit["kind"] == "fact")


if __name__ == "__main__":
    sys.exit(main())
