from keepcoding.evaluation.prerequisites import with_absolute_paths


def test_a_script_beside_the_configuration_is_found_and_other_words_stay(tmp_path):
    for name in ("agent.py", "README.md"):
        (tmp_path / name).touch()
    command = with_absolute_paths(["python", "agent.py", "README.md", "task.py"], tmp_path)
    assert command == ["python", str(tmp_path / "agent.py"), "README.md", "task.py"]
