from contacts.matching import identities


def merge_contacts(contacts):
    leaders = list(range(len(contacts)))  # a group is led by its latest member

    def leader_of(number):
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    first_seen = {}
    for number, contact in enumerate(contacts):
        for identity in identities(contact):
            leaders[leader_of(first_seen.setdefault(identity, number))] = number

    groups = {}
    for number, contact in enumerate(contacts):
        groups.setdefault(leader_of(number), []).append(contact)
    return [_combine(groups[leader]) for leader in sorted(groups)]


def _combine(members):
    emails = list(dict.fromkeys(email for member in members for email in member["emails"]))
    phone = next((member["phone"] for member in reversed(members) if member["phone"]), "")
    return {"name": max((member["name"] for member in members), key=len), "emails": emails, "phone": phone}
