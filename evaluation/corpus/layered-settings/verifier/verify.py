import json
import tempfile
import unittest

from backup.jobs import destinations
from backup.settings import SettingsError, load


def job_file(**settings):
    with tempfile.NamedTemporaryFile("w", suffix=".json", delete=False) as file:
        json.dump(settings, file)
    return file.name


class Layers(unittest.TestCase):
    def test_a_flag_beats_the_file_and_the_file_beats_the_environment(self):
        environ = {"BACKUP_KEEP_DAYS": "1", "BACKUP_REMOTE__HOST": "site", "BACKUP_REMOTE__PORT": "2200"}
        settings = load(job_file(keep_days=2, remote={"host": "job"}), environ, ["--keep-days=3"])
        self.assertEqual((settings["keep_days"], settings["remote"]), (3, {"host": "job", "port": 2200}))

    def test_a_file_wins_even_with_the_default_value(self):
        self.assertEqual(load(job_file(keep_days=30), {"BACKUP_KEEP_DAYS": "1"})["keep_days"], 30)

    def test_false_zero_and_empty_are_values(self):
        settings = load(None, {"BACKUP_COMPRESS": "No"}, ["--keep-days=0", "--notify=", "--remote.host=a=b"])
        self.assertIs(settings["compress"], False)
        self.assertEqual((settings["keep_days"], settings["notify"]), (0, []))
        self.assertEqual(settings["remote"]["host"], "a=b")

    def test_only_exclude_adds_up(self):
        path = job_file(exclude=["tmp", "*.log"], notify=["ann"])
        settings = load(path, {"BACKUP_EXCLUDE": "*.log,*.key", "BACKUP_NOTIFY": "ops"}, ["--exclude=cache"])
        self.assertEqual(
            (settings["exclude"], settings["notify"]), (["*.key", "*.log", "tmp", "cache"], ["ann"])
        )

    def test_mistakes_are_named(self):
        self.assertRaisesRegex(SettingsError, "--colour", load, argv=["--colour=red"])
        self.assertRaisesRegex(SettingsError, "--compress", load, argv=["--compress=maybe"])
        self.assertRaisesRegex(SettingsError, "BACKUP_KEEP_DAYS", load, environ={"BACKUP_KEEP_DAYS": "soon"})
        self.assertEqual(load(environ={"BACKUP_AGENT": "x"}), load())

    def test_one_load_does_not_affect_the_next(self):
        load(argv=["--remote.port=1", "--exclude=once"])
        self.assertEqual(
            destinations([job_file(remote={"host": "far"}), job_file()]), ["far:22", "localhost:22"]
        )
        self.assertEqual(load()["exclude"], ["*.key"])


if __name__ == "__main__":
    unittest.main()
