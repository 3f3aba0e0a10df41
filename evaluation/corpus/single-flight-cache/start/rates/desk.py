class Desk:
    def __init__(self, cache):
        self._cache = cache

    async def convert(self, amount, currency):
        return amount * await self._cache.get(currency)

    def market_closed(self):
        """Every rate is out of date now."""
        for currency in list(self._cache._entries):
            self._cache.invalidate(currency)
