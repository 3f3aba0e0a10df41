def add_ticket(db, title, labels, opened):
    insert = "INSERT INTO tickets (title, labels, opened) VALUES (?, ?, ?)"
    return db.execute(insert, (title, ",".join(labels), opened)).lastrowid


def labels_of(db, ticket):
    (labels,) = db.execute("SELECT labels FROM tickets WHERE id = ?", (ticket,)).fetchone()
    return sorted(labels.split(",")) if labels else []


def with_label(db, label):
    rows = db.execute("SELECT id FROM tickets WHERE labels LIKE ? ORDER BY id", (f"%{label}%",))
    return [ticket for (ticket,) in rows]


def delete_ticket(db, ticket):
    db.execute("DELETE FROM tickets WHERE id = ?", (ticket,))
