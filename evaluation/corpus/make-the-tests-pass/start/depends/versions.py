def numbers(version):
    return tuple(int(part) for part in version.split("-")[0].split("."))


def sort_key(version):
    return numbers(version), version.partition("-")[2]


def ordered(versions):
    return sorted(versions, key=sort_key)
