from depends.versions import numbers, sort_key


def best(available, minimum):
    same_major = [version for version in available if numbers(version)[0] == numbers(minimum)[0]]
    return max(
        (each for each in same_major if sort_key(each) >= sort_key(minimum)), key=sort_key, default=None
    )


def outdated(installed, index):
    return sorted(
        name for name, version in installed.items() if best(index[name], version) not in (None, version)
    )
