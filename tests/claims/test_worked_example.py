import re
import subprocess

from tests.support import CHECKOUT, Repo

VARYING = r"claim_[0-9a-f]{8}|\d{4}-\d\d-\d\d(T[\d:]+Z|-[0-9a-f]{10})|\b[0-9a-f]{12}\b"


def test_the_worked_example_prints_what_its_page_shows(tmp_path):
    page = (CHECKOUT / "docs/examples/claims-worked-example.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    script = "".join(text for language, text in blocks if language == "sh")
    finished = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr

    # Claims made within one second are ordered by their random ids, so paragraphs are compared one by one.
    shown = [each for language, text in blocks if language == "text" for each in text.split("\n\n")]
    printed = re.sub(VARYING, "*", finished.stdout)
    assert len(shown) == 5
    assert all(re.sub(VARYING, "*", paragraph) in printed for paragraph in shown[:-1])
    assert set(re.sub(VARYING, "*", shown[-1]).splitlines()) <= set(printed.splitlines())
    assert Repo(tmp_path).ok("claims", "doctor")["healthy"]
