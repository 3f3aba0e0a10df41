def test_files_and_folders_are_found_and_read(tree):
    limit = 2_000_000
    files = tree(
        {"a/b/c.py": b"\xef\xbb\xbfc", "x/ab/c.py": "", "most": b"a" * limit, "more": b"a" * (limit + 1)}
    )
    assert files.folders == {"", "a", "a/b", "x", "x/ab"}
    assert [files.holds(path) for path in ("a/b", "a/b/c.py", "b")] == [True, True, False]
    assert files.texts(["a/b/c.py", "missing", "more"]) == {"a/b/c.py": "c", "missing": "", "more": ""}
    assert len(files.text("most")) == limit
    assert [files.ending_in(tail) for tail in ("most", "ab/c.py", "b/c.py", "x/c.py")] == [
        "most",
        "x/ab/c.py",
        "a/b/c.py",
        None,
    ]
