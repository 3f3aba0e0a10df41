import copy
import json

DEFAULTS = {
    "compress": True,
    "keep_days": 30,
    "exclude": ["*.key"],
    "notify": ["root"],
    "remote": {"host": "localhost", "port": 22},
}
ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class SettingsError(Exception):
    pass


def load(path=None, environ=None, argv=None):
    settings = copy.deepcopy(DEFAULTS)
    for layer in (_from_environment(environ or {}), _from_file(path), _from_flags(argv or [])):
        for keys, value in layer:
            section = settings[keys[0]] if len(keys) > 1 else settings
            is_additive = keys == ("exclude",)
            section[keys[-1]] = list(dict.fromkeys(settings["exclude"] + value)) if is_additive else value
    return settings


def _leaves(tree, above=()):
    for key, value in tree.items():
        yield from _leaves(value, (*above, key)) if isinstance(value, dict) else [((*above, key), value)]


def _from_file(path):
    if path:
        with open(path) as file:
            yield from _leaves(json.load(file))


def _from_environment(environ):
    for keys, default in _leaves(DEFAULTS):
        name = "BACKUP_" + "__".join(keys).upper()
        if name in environ:
            yield keys, _convert(name, environ[name], default)


def _from_flags(argv):
    known = {"--" + ".".join(keys).replace("_", "-"): (keys, default) for keys, default in _leaves(DEFAULTS)}
    for argument in argv:
        name, equals, text = argument.partition("=")
        if name not in known or not equals:
            raise SettingsError(f"unknown flag, or no value: {name}")
        keys, default = known[name]
        yield keys, _convert(name, text, default)


def _convert(name, text, default):
    try:
        if isinstance(default, bool):
            return ANSWERS[text.lower()]
        if isinstance(default, list):
            return text.split(",") if text else []
        return type(default)(text)
    except (KeyError, ValueError):
        raise SettingsError(f"{name} cannot be {text!r}") from None
