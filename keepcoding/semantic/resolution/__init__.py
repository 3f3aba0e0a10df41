"""Which file an import names, for each family of languages."""
