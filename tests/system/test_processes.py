import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from keepcoding.system.processes import run_process


def run(script, cwd, **options):
    settings = {"timeout_ms": 60_000, "max_output_bytes": 10_000, **options}
    return run_process(["sh", "-c", script], cwd=cwd, env=os.environ, **settings)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(pid_file):
    """A container's first process may never reap an orphan, so a zombie counts as ended."""
    try:
        return Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_output_and_errors_come_together_or_apart(tmp_path):
    script = "echo one; echo two >&2; echo three; exit 3"
    together, apart = run(script, tmp_path), run(script, tmp_path, separate_errors=True)
    assert (together.exit_code, together.output, together.stopped) == (3, b"one\ntwo\nthree\n", None)
    assert (apart.output, apart.errors) == (b"one\nthree\n", b"two\n")


def test_standard_input_is_closed_unless_given(tmp_path):
    assert run("cat", tmp_path).output == b""
    assert run("wc -c", tmp_path, stdin=b"x" * 1_000_000).output.strip() == b"1000000"


def test_a_program_that_never_reads_its_input_does_not_hang_us(tmp_path):
    assert run("exit 0", tmp_path, stdin=b"x" * 1_000_000).exit_code == 0


def test_a_death_by_signal_is_128_plus_its_number(tmp_path):
    assert run("kill -TERM $$", tmp_path).exit_code == 128 + signal.SIGTERM


def test_a_timeout_ends_a_program_that_ignores_polite_signals(tmp_path):
    finished = run("trap '' TERM INT; sleep 600", tmp_path, timeout_ms=50)
    assert (finished.stopped, finished.exit_code) == ("timeout", 128 + signal.SIGKILL)


def test_what_a_program_leaves_running_is_ended(tmp_path):
    finished = run("sleep 600 & echo $! > pid; echo done", tmp_path)
    assert (finished.exit_code, finished.output) == (0, b"done\n")
    assert eventually(lambda: has_ended(tmp_path / "pid"))


def test_a_daemon_that_holds_the_pipe_does_not_hang_us(tmp_path):
    start_daemon = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    finished = run(f'{sys.executable} -c "{start_daemon}"', tmp_path)
    os.kill(int(finished.output), signal.SIGKILL)
    assert (finished.exit_code, finished.stopped) == (0, None)


def test_endless_output_is_stopped_and_bounded(tmp_path):
    finished = run("echo first; yes", tmp_path)
    assert finished.stopped == "output-limit"
    assert finished.output.startswith(b"first\n")
    assert len(finished.output) < 10_100


def test_too_much_output_is_reported_even_if_the_program_ends_first(tmp_path):
    assert run("seq 5000", tmp_path).stopped == "output-limit"


def test_long_output_keeps_whole_lines_from_both_ends(tmp_path):
    finished = run("seq 100000 200000", tmp_path, stop_at_limit=False)
    lines = finished.output.decode().splitlines()
    assert (finished.stopped, lines[0], lines[-1]) == (None, "100000", "200000")
    assert [line for line in lines if len(line) != 6] == ["[690,012 bytes of output left out]"]


def test_the_progress_callback_sees_the_latest_line_and_can_cancel(tmp_path):
    def cancel_when_ready(seconds, line):
        if line == "ready":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run("echo $$ > pid; echo early; echo ready; sleep 600", tmp_path, while_running=cancel_when_ready)
    assert has_ended(tmp_path / "pid")


def test_killing_us_ends_the_command(tmp_path):
    program = (
        "import os; from keepcoding.system.processes import run_process;"
        "run_process(['sh', '-c', 'sleep 600 & echo $! > pid; wait'], cwd='.', env=os.environ,"
        " timeout_ms=600000, max_output_bytes=100,"
        " while_running=lambda *_: os.path.exists('pid') and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGKILL
    assert eventually(lambda: has_ended(tmp_path / "pid"))
