def identities(contact):
    """Two contacts are the same person if they share one of these."""
    found = {("email", email.strip().lower()) for email in contact["emails"] if email.strip()}
    digits = "".join(character for character in contact["phone"] if character.isdigit())
    return found | {("phone", digits[-9:])} if len(digits) >= 7 else found
