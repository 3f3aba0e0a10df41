import pytest

from keepcoding.execution.copies import Copier
from keepcoding.execution.ignored_files import survey


@pytest.mark.parametrize(
    ("mark", "configured"),
    [
        ("build/debug/CMakeCache.txt", ["build/debug"]),
        ("out/build/x64/CMakeCache.txt", ["out/build/x64"]),
        ("builddir/meson-private/coredata.dat", ["builddir"]),
        ("objects/config.status", ["objects"]),
    ],
)
def test_a_configured_build_folder_never_reaches_another_tree(repo, tmp_path, mark, configured):
    repo.write({mark: "", "deps/zlib/build/CMakeCache.txt": ""})
    ignored = [mark.partition("/")[0] + "/", "deps/"]
    Copier(repo.root, tmp_path / "other").copy(ignored)
    assert [path.name for path in (tmp_path / "other").iterdir()] == ["deps"]
    found = survey(repo.root, ignored, since_ms=2**62)
    assert (found.needed, found.configured) == (["deps/"], configured)
