def digits(phone):
    return "".join(character for character in phone if character.isdigit())


def same_person(first, second):
    if any(a.strip().lower() == b.strip().lower() != "" for a in first["emails"] for b in second["emails"]):
        return True
    mine, theirs = digits(first["phone"]), digits(second["phone"])
    return min(len(mine), len(theirs)) >= 7 and mine[-9:] == theirs[-9:]
