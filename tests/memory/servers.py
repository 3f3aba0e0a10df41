"""Real PostgreSQL and Neo4j servers, and a scripted OpenAI-compatible endpoint."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import CHECKOUT

POSTGRES = CHECKOUT / ".tools/bin/postgres"
NEO4J_JARS = CHECKOUT / ".tools/neo4j/lib"


@contextmanager
def postgres_server():
    """Yields its URL. It listens on a socket file only, so no port can clash."""
    psycopg = pytest.importorskip("psycopg")
    if not POSTGRES.exists():
        pytest.skip("needs PostgreSQL with pgvector: run scripts/tools/postgres")
    with tempfile.TemporaryDirectory(prefix="kc-pg-", dir="/tmp") as folder:
        programs, account = _unprivileged(POSTGRES.resolve().parent, folder)
        data = f"{folder}/data"
        subprocess.run(
            [
                programs / "initdb",
                "-D",
                data,
                "-U",
                "tester",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "-N",
            ],
            check=True,
            stdout=subprocess.DEVNULL,
            **account,
        )
        server = subprocess.Popen(
            [programs / "postgres", "-D", data, "-k", folder, "-h", "", "-F"],
            stderr=subprocess.DEVNULL,
            **account,
        )
        url = f"postgresql://tester@/postgres?host={folder}"
        try:
            while not _answers(psycopg, url):
                assert server.poll() is None, "PostgreSQL did not start"
                time.sleep(0.05)
            yield url
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


def _unprivileged(programs, folder):
    """PostgreSQL refuses to run as root, and `nobody` may be unable to reach a checkout in root's home."""
    if os.geteuid() != 0:
        return programs, {"cwd": folder}
    shutil.chown(folder, "nobody")
    if not all(parent.stat().st_mode & 0o001 for parent in programs.parents):
        programs = Path(shutil.copytree(programs.parent, f"{folder}/installation", symlinks=True)) / "bin"
    return programs, {"cwd": folder, "user": "nobody"}


def _answers(psycopg, url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


class Neo4jServer:
    """A server on loopback that reports nothing to anyone. `start` works again after `kill`."""

    PASSWORD = "tr0ub4dor-horse"

    def __enter__(self):
        pytest.importorskip("neo4j")
        if not (NEO4J_JARS.exists() and shutil.which("java")):
            pytest.skip("needs Neo4j: install Java 17 and Maven, and run scripts/tools/neo4j")
        self.home = Path(tempfile.mkdtemp(prefix="kc-neo4j-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"bolt://127.0.0.1:{port}"
        self.url = self.address.replace("//", f"//neo4j:{self.PASSWORD}@")
        settings = {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{port}",
            "server.bolt.telemetry.enabled": "false",
            "dbms.usage_report.enabled": "false",
            "server.http.enabled": "false",
            "dbms.security.auth_enabled": "true",
            "server.memory.pagecache.size": "32m",
            "db.tx_log.preallocate": "false",
        }
        (self.home / "conf").mkdir()
        (self.home / "conf/neo4j.conf").write_text(
            "".join(f"{key}={value}\n" for key, value in settings.items())
        )
        self._process = None
        self.admin("dbms", "set-initial-password", self.PASSWORD)
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.home)

    def admin(self, *arguments, cwd=None):
        environment = {**os.environ, "NEO4J_HOME": str(self.home), "NEO4J_CONF": str(self.home / "conf")}
        command = self._java("org.neo4j.cli.AdminTool", *arguments)
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        folders = f"--home-dir={self.home}", f"--config-dir={self.home}/conf"
        command = self._java("org.neo4j.server.CommunityEntryPoint", "--console-mode", *folders)
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        log = []
        for line in self._process.stdout:
            log.append(line)
            if "Started." in line:
                threading.Thread(target=self._process.communicate, daemon=True).start()
                return
        pytest.fail(f"Neo4j did not start:\n{''.join(log)}")

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    @staticmethod
    def _java(*arguments):
        lean = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        return ["java", *lean, "-cp", f"{NEO4J_JARS}/*", *arguments]


class Endpoint(ThreadingHTTPServer):
    """Chat gives `answers` in turn and repeats the last: text, JSON, an HTTP status, or HANG.

    Text that ends in `…` was cut short by the token limit.
    An embedding is a bag of words, in which SYNONYMS are the same word.
    """

    HANG = object()
    SYNONYMS = (("automobile", "car"), ("postgresql", "postgres"), ("one", "1"), ("2", "1"))

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = [{"facts": []}]
        self.dimensions, self.salt, self.embedding_fault = 256, "", None
        self.max_batch, self.over_limit = None, 413  # an HTTP status, or None to drop the rest
        self.chats, self.embeddings, self.keys = [], [], set()
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def chat(self, request):
        self.chats.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer is self.HANG:
            self.released.wait()
            return 500
        if isinstance(answer, int):
            return answer
        reason = "length" if isinstance(answer, str) and answer.endswith("…") else "stop"
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        return {"id": "1", "choices": [{"index": 0, "finish_reason": reason, "message": message}]}

    def embed(self, request):
        self.embeddings.append(request["input"])
        size = request.get("dimensions", self.dimensions)
        if size > self.dimensions:
            return 400
        data = [
            {"index": index, "embedding": self._vector(text, size)}
            for index, text in enumerate(request["input"])
        ]
        if self.max_batch and len(data) > self.max_batch and self.over_limit:
            return self.over_limit
        return self.embedding_fault or {"data": data[: self.max_batch][::-1]}

    def _vector(self, text, size):
        vector = [0.0] * size
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32((self.salt + dict(self.SYNONYMS).get(word, word)).encode()) % size] += 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        reply = self.server.embed(request) if self.path.endswith("/embeddings") else self.server.chat(request)
        status = reply if isinstance(reply, int) else 200
        refusal = {"error": {"message": f"No service for {self.headers['Authorization']}"}}
        body = json.dumps(reply if status == 200 else refusal).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body)
        except OSError:
            pass  # the client gave up

    def log_message(self, *_):
        pass
