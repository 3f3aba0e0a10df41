from keepcoding.system.git import Repository


def test_a_missing_object_is_left_out_of_sizes_and_contents(repo):
    git = Repository.at(repo.root)
    present, missing = git.write_blob(b"four"), "1" * 40
    assert git.sizes([missing, present]) == {present: 4}
    assert git.blobs([missing, present]) == {present: b"four"}
