"""GraphKeeper's codes, each with its exit code and meaning, for docs/reference.md."""

CLAIM_CODES = (
    ("GK002", "2", "Bad arguments, or no terminal to confirm on."),
    ("GK003", "3", "Git, or the program to capture, is missing."),
    (
        "GK004",
        "4",
        "Not a repository, an I/O failure, broken markers, or a link in the way; 1 for an unreadable graph.",
    ),
    ("GK101, GK102", "1", "A graph file is missing; is not JSON."),
    ("GK110, GK120, GK130", "1", "An entity, a claim or a run breaks the schema."),
    ("GK140", "1", "A link or a supersession is broken."),
    ("GK150", "1", "The committed graph is not JSON."),
    ("GK151 to GK154", "1", "A committed claim, entity, run or file of evidence was rewritten."),
    ("GK201, GK202", "1", "The alias belongs to several entities; to none."),
    ("GK301", "1", "A JSON key is repeated."),
    ("GK310 to GK313", "1", "Cited evidence is outside `evidence/`, missing, unreadable, or not text."),
    ("GK314 to GK316", "1", "Cited lines start before 1, start after their end, or end past the file."),
    ("GK320 to GK325", "1", "The links behind GK140, one by one."),
    ("GK390", "0", "An entity has no claims."),
    ("GK400", "4", "The graph stayed locked."),
    ("GK401", "1", "A write was refused, and nothing changed."),
)
