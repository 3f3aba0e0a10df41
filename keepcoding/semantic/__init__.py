"""The semantic graph finds what a change can affect. It knows no language: each ecosystem supplies its own."""
