import subprocess
import urllib.error
import urllib.request

import pytest

from tests.support import Repo


@pytest.mark.slow
def test_a_client_that_is_still_sending_gets_the_refusal_and_no_reset(repo):
    with subprocess.Popen(
        [Repo.PROGRAM, "memory", "serve", "--port", "0"], cwd=repo.root, stdout=subprocess.PIPE
    ) as server:
        try:
            (url,) = [
                word
                for word in server.stdout.readline().decode().split()
                if word.startswith("http://127.0.0.1")
            ][:1]
            with pytest.raises(urllib.error.HTTPError, match="413"):
                urllib.request.urlopen(f"{url}/v1/episodes", data=b"x" * 5_000_000)
        finally:
            server.terminate()
