from contacts.matching import same_person


def merge_contacts(contacts):
    groups = []
    for number, contact in enumerate(contacts):
        linked = [group for group in groups if any(same_person(contact, contacts[each]) for each in group)]
        groups = [group for group in groups if group not in linked]
        groups.append(sorted([number, *(each for group in linked for each in group)]))
    return [_combine([contacts[each] for each in group]) for group in groups]


def _combine(members):
    emails = []
    for member in members:
        for email in member["emails"]:
            if email not in emails:
                emails.append(email)
    phone = next((member["phone"] for member in reversed(members) if member["phone"]), "")
    return {"name": max((member["name"] for member in members), key=len), "emails": emails, "phone": phone}
