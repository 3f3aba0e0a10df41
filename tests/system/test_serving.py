import signal

import pytest

from keepcoding.domain.errors import OperationalError
from keepcoding.system.http.serving import bind, serve, url_of


async def nothing(scope, receive, send):
    pass


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_server_and_its_handler_is_put_back(number):
    before, urls = signal.getsignal(number), []
    serve(nothing, "127.0.0.1", 0, lambda url: (urls.append(url), signal.raise_signal(number)))
    assert urls[0].startswith("http://127.0.0.1:") and not urls[0].endswith(":0")
    assert signal.getsignal(number) is before


def test_a_busy_port_and_a_name_that_is_no_address_are_explained():
    with bind("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        assert url_of("::1", listener) == f"http://[::1]:{port}"
        with pytest.raises(OperationalError, match="already in use"):
            bind("127.0.0.1", port)
    with pytest.raises(OperationalError, match="Cannot listen"):
        bind("no\0name", 0)
