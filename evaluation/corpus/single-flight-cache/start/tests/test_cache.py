import asyncio
import unittest
from unittest import mock

from rates.cache import Cache


class Caching(unittest.TestCase):
    def test_a_second_get_does_not_load(self):
        load = mock.AsyncMock(return_value=2)
        cache = Cache(load, 60)
        self.assertEqual([asyncio.run(cache.get("EUR")) for _ in range(2)], [2, 2])
        load.assert_awaited_once()
