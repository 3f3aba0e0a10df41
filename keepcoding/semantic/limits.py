"""The limits of the semantic graph."""

MAX_BYTES_PARSED = 1024 * 1024  # A larger file is only scanned for imports.
MAX_BYTES_SCANNED = 16 * 1024 * 1024  # A larger file is not read.

# A file is minified when it is this large and its lines are this long on average.
MINIFIED_BYTES = 10_000
MINIFIED_LINE = 1_000

# Past either of these, a search goes on by whole files, which can only find more.
MAX_FILES_SEARCHED_BY_SYMBOL = 300
MAX_SYMBOLS_EXAMINED = 200_000
