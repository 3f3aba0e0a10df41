from backup.settings import load


def destinations(job_files):
    """The scheduler loads the settings of every job in one process."""
    return ["{host}:{port}".format(**load(path)["remote"]) for path in job_files]
