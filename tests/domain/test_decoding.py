import pytest

from keepcoding.domain.text import decode, is_in_another_code_page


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


@pytest.mark.parametrize(
    ("text", "encoding", "is_garbled"),
    [
        ("Добавить скидки в cart.py", "cp1251", True),
        ("为购物车添加折扣", "gbk", True),
        ("カートに割引を追加してください", "shift_jis", True),
        ("장바구니에 할인 추가", "cp949", True),
        ("Добавить скидки", "utf-8", False),
        ("Добавить скидки", "utf-16", False),
        ("«\xa0Été\xa0» à Noël, ……… „Größe“, hääyö", "cp1252", False),
    ],
)
def test_a_code_page_that_is_not_western_is_noticed(text, encoding, is_garbled):
    assert is_in_another_code_page(text.encode(encoding)) == is_garbled
