"""The modules of Maven and Gradle builds."""

import re

from keepcoding.domain.paths import folders_above, resolve
from keepcoding.ecosystems.base import SubProject, folders_with
from keepcoding.git.tree import Tree

_NOT_ITS_OWN = r"(?s)<(parent|dependencyManagement|build)>.*?(</\1>|\Z)"


def modules_in(files: Tree) -> list[SubProject]:
    """A module is tested from the outermost build that includes it, which builds the modules that it needs."""
    poms = {folder: resolve(folder, "pom.xml") for folder in folders_with(files, r"pom\.xml")}
    texts = files.texts(poms.values())
    included_by = {
        resolve(folder, module.strip().removesuffix("pom.xml")): folder
        for folder, path in poms.items()
        for module in re.findall("<module>([^<]*)<", re.sub(r"(?s)<!--.*?(-->|\Z)", "", texts[path]))
    }
    # The first artifact of a pom is its own, and the others are its dependencies.
    own = {folder: re.sub(_NOT_ITS_OWN, "", texts[path]) for folder, path in poms.items()}
    artifacts = {
        folder: re.findall(r"<artifactId>\s*([^<\s]*)", text) or [""] for folder, text in own.items()
    }
    projects = []
    for folder, (name, *needs) in artifacts.items():
        chain = [folder]
        while (parent := included_by.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        needs += [
            artifacts[each][0] for each, parent in included_by.items() if parent == folder and each in poms
        ]
        projects.append(SubProject(folder, chain[-1], name, tuple(needs)))
    roots = folders_with(files, r"settings\.gradle(\.kts)?")
    for folder in folders_with(files, r"(build|settings)\.gradle(\.kts)?"):
        above = (folder, *folders_above(folder))
        projects.append(SubProject(folder, next((each for each in above if each in roots), folder)))
    return projects
