import time


class Cache:
    def __init__(self, load, life_seconds, clock=time.monotonic):
        self._load = load
        self._life_seconds = life_seconds
        self._clock = clock
        self._entries = {}

    async def get(self, key):
        now = self._clock()
        if key not in self._entries or self._entries[key][1] <= now:
            self._entries[key] = (await self._load(key), now + self._life_seconds)
        return self._entries[key][0]

    def invalidate(self, key):
        self._entries.pop(key, None)
