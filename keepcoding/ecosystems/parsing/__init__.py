"""The parts that all languages share for parsing source code with tree-sitter."""
