import asyncio
import unittest

from rates.cache import Cache
from rates.desk import Desk


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


class SingleFlight(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.now = 0
        self.loads = []
        self.cache = Cache(self.load, 10, lambda: self.now)

    async def load(self, key):
        self.loads.append(asyncio.get_running_loop().create_future())
        return await self.loads[-1]

    async def ask(self, *keys):
        callers = [asyncio.create_task(self.cache.get(key)) for key in keys]
        await settle()
        return callers

    async def finish(self, number, value):
        self.loads[number].set_result(value)
        await settle()

    async def test_callers_share_a_load_and_keys_do_not_wait(self):
        first, second, other = await self.ask("EUR", "EUR", "YEN")
        self.assertEqual(len(self.loads), 2)
        await self.finish(1, 150)
        self.assertEqual(other.result(), 150)
        await self.finish(0, None)
        (later,) = await self.ask("EUR")
        self.assertEqual([first.result(), second.result(), later.result()], [None] * 3)

    async def test_a_failure_reaches_everyone_and_is_forgotten(self):
        callers = await self.ask("EUR", "EUR")
        self.loads[0].set_exception(KeyError("down"))
        await settle()
        self.assertEqual([type(caller.exception()) for caller in callers], [KeyError] * 2)
        await self.ask("EUR")
        self.assertEqual(len(self.loads), 2)

    async def test_cancelling_the_first_caller_disturbs_nobody(self):
        first, second = await self.ask("EUR", "EUR")
        first.cancel()
        await settle()
        await self.finish(0, 2)
        self.assertEqual((first.cancelled(), second.result(), len(self.loads)), (True, 2, 1))

    async def test_life_starts_when_the_load_ends(self):
        await self.ask("EUR")
        self.now = 8
        await self.finish(0, 2)
        for self.now, loads in ((17, 1), (18, 2)):
            await self.ask("EUR")
            self.assertEqual(len(self.loads), loads)

    async def test_an_invalidated_load_answers_only_its_own_callers(self):
        for order in ((0, 1), (1, 0)):
            self.setUp()
            (early,) = await self.ask("EUR")
            self.cache.invalidate("EUR")
            (late,) = await self.ask("EUR")
            await self.finish(order[0], order[0])
            (between,) = await self.ask("EUR")
            await self.finish(order[1], order[1])
            (last,) = await self.ask("EUR")
            self.assertEqual([each.result() for each in (early, late, between, last)], [0, 1, 1, 1])

    async def test_the_desk_can_still_drop_every_rate(self):
        await self.ask("EUR")
        await self.finish(0, 2)
        Desk(self.cache).market_closed()
        await self.ask("EUR")
        self.assertEqual(len(self.loads), 2)


if __name__ == "__main__":
    unittest.main()
