"""Check the claim graph for `keep-coding doctor`."""

from keepcoding.claims import git_hook, git_settings
from keepcoding.claims.checking import WorkTreeCheck
from keepcoding.claims.home import find_home
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.domain.text import counted, one_line
from keepcoding.git.repository import Repository

_NAME = "claim graph"


def checks(repo: Repository) -> list[Check]:
    if not find_home(str(repo.root)).exists(str(repo.root)):
        return [Check.ok(_NAME, "None yet; the first checkpoint or claim creates it.")]
    gaps = git_settings.set_up_gaps(repo)
    return [
        _validity(repo),
        *(Check.warning(_NAME, why, hint) for why, hint in gaps),
    ]


def _validity(repo: Repository) -> Check:
    try:
        checked = WorkTreeCheck(repo)
    except KeepCodingError as error:
        return Check.problem(_NAME, error.message, error.hint)
    if errors := checked.diagnose()[0]:
        message = f"{counted(len(errors), 'error')}; the first: {one_line(str(errors[0]))}"
        return Check.problem(_NAME, message, "Run `keep-coding claims doctor`.")
    hook = "checked at each commit" if git_hook.is_installed(repo) else "no pre-commit hook"
    message = (
        f"{counted(len(checked.graph.claims), 'claim')} in {checked.storage.home.folders[0]}/, valid; {hook}."
    )
    return Check.ok(_NAME, message)
