def numbers(version):
    return tuple(int(part) for part in version.split("+")[0].split("-")[0].split("."))


def prerelease(version):
    return version.split("+")[0].partition("-")[2]


def sort_key(version):
    label = prerelease(version)
    parts = [(0, int(part)) if part.isdigit() else (1, part) for part in label.split(".")]
    return numbers(version), not label, parts


def ordered(versions):
    return sorted(versions, key=sort_key)
