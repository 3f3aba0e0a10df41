def add_ticket(db, title, labels, opened):
    ticket = db.execute("INSERT INTO tickets (title, opened) VALUES (?, ?)", (title, opened)).lastrowid
    add_labels(db, ticket, labels)
    return ticket


def add_labels(db, ticket, labels):
    tidy = {label.strip().lower() for label in labels} - {""}
    db.executemany("INSERT INTO ticket_labels VALUES (?, ?)", [(ticket, label) for label in tidy])


def labels_of(db, ticket):
    rows = db.execute("SELECT label FROM ticket_labels WHERE ticket_id = ?", (ticket,))
    return sorted(label for (label,) in rows)


def with_label(db, label):
    rows = db.execute("SELECT ticket_id FROM ticket_labels WHERE label = ? ORDER BY 1", (label,))
    return [ticket for (ticket,) in rows]


def delete_ticket(db, ticket):
    db.execute("DELETE FROM tickets WHERE id = ?", (ticket,))
