"""The journal: SQLAlchemy tables and transactions. The only writer of project state."""
