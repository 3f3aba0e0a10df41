import subprocess
import sys

import pytest

from keepcoding.ecosystems.python.pytest_settings import PytestSettings

INI = "python_files = check_*.py\n  'my checks/*.py'\n"
TOML = 'python_files = ["check_*.py"]\n'
CANDIDATES = ["check_a.py", "my checks/b.py", "other_c.py"]


def settings_in(texts):
    return PytestSettings(texts, lambda paths: {path: texts[path] for path in paths})


@pytest.mark.parametrize(
    "texts",
    [
        {"setup.cfg": f"[tool:pytest]\n{INI}", "pyproject.toml": "[project]\nname = 'a'\n"},
        {"tox.ini": f"[other]\npython_files = other_*.py\n[pytest]\n# A comment.\n{INI}"},
        {"pytest.ini": "", "pyproject.toml": f"[tool.pytest.ini_options]\n{TOML}"},
        {"pyproject.toml": "[tool.pytest.ini_options]\npython_files = 'check_*.py other_*.py'\n"},
        {"pyproject.toml": f"[tool.pytest]\n{TOML}", "tox.ini": "[pytest]\npython_files = other_*.py\n"},
        {"pytest.toml": f"[pytest]\n{TOML}", "pytest.ini": "[pytest]\npython_files = other_*.py\n"},
    ],
)
def test_the_same_files_are_collected_as_by_pytest_itself(tmp_path, texts):
    (tmp_path / "my checks").mkdir()
    for path, text in {**texts, **dict.fromkeys(CANDIDATES, "def test_a(): ...\n")}.items():
        (tmp_path / path).write_text(text)
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "--disable-plugin-autoload"]
    listed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    expected = [path for path in CANDIDATES if f"{path}::test_a" in listed]
    assert list(filter(settings_in(texts).collects, CANDIDATES)) == expected


def test_a_very_long_word_is_skipped():
    texts = {"pytest.ini": f"[pytest]\npython_files = {'k' * 500_000} check_*.py"}
    assert settings_in(texts).words("python_files") == ["check_*.py"]
