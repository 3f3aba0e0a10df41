import pytest

from keepcoding.domain.text import decode


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Zoë's café ".encode() + b"\xe9", "Zoë's café \ufffd"),
        ("計画を立てる".encode()[:-1], "計画を立て\ufffd"),
        ("„groß“".encode("cp1252"), "„groß“"),  # its last two bytes happen to be valid UTF-8
        ("Zoë's café".encode("cp1252"), "Zoë's café"),
    ],
)
def test_a_stray_byte_in_utf_8_spoils_only_itself(data, text):
    assert decode(data) == text
