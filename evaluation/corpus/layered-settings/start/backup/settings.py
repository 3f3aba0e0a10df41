import json

DEFAULTS = {
    "compress": True,
    "keep_days": 30,
    "exclude": ["*.key"],
    "notify": ["root"],
    "remote": {"host": "localhost", "port": 22},
}


class SettingsError(Exception):
    pass


def load(path=None):
    settings = dict(DEFAULTS)
    if path:
        with open(path) as file:
            for key, value in json.load(file).items():
                if isinstance(value, dict):
                    settings[key].update(value)
                else:
                    settings[key] = value
    return settings
