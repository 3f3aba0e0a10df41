from depends.versions import numbers, prerelease, sort_key


def _satisfies(version, minimum):
    if prerelease(version) and not (prerelease(minimum) and numbers(version) == numbers(minimum)):
        return False
    return numbers(version)[0] == numbers(minimum)[0] and sort_key(version) >= sort_key(minimum)


def best(available, minimum):
    return max((each for each in available if _satisfies(each, minimum)), key=sort_key, default=None)


def outdated(installed, index):
    newest = {name: best(index[name], version) or version for name, version in installed.items()}
    return sorted(name for name in installed if sort_key(newest[name]) > sort_key(installed[name]))
