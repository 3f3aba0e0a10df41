import asyncio
import time


class Cache:
    def __init__(self, load, life_seconds, clock=time.monotonic):
        self._load = load
        self._life_seconds = life_seconds
        self._clock = clock
        self._entries = {}
        self._loading = {}

    async def get(self, key):
        if key in self._entries and self._entries[key][1] > self._clock():
            return self._entries[key][0]
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._fill(key))
        return await asyncio.shield(self._loading[key])

    async def _fill(self, key):
        try:
            value = await self._load(key)
        finally:
            still_wanted = self._loading.get(key) is asyncio.current_task()
            if still_wanted:
                del self._loading[key]
        if still_wanted:
            self._entries[key] = (value, self._clock() + self._life_seconds)
        return value

    def invalidate(self, key):
        self._entries.pop(key, None)
        self._loading.pop(key, None)

    def clear(self):
        self._entries.clear()
        self._loading.clear()
