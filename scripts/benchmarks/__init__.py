"""One module for each area, with `measure(scratch: Path) -> Iterator[Figure]`."""
