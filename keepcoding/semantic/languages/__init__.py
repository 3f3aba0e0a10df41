"""How each language spells its definitions and imports. These run in the parsing workers."""
