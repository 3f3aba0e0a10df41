import json
import re

import yaml

from keepcoding.cli.app import MODULES
from keepcoding.domain.plan import Plan
from keepcoding.integrations.hosts import INSTRUCTIONS, skill_text
from scripts.release.plugins import packaged_files
from tests.support import CHECKOUT


def test_the_packaged_plugins_have_not_drifted():
    folders = ("plugins/claude", "plugins/codex", "plugins/gemini", ".claude-plugin", ".agents/plugins")
    on_disk = {
        path.relative_to(CHECKOUT).as_posix(): path.read_text(encoding="utf-8")
        for folder in folders
        for path in (CHECKOUT / folder).rglob("*")
        if path.is_file()
    }
    assert on_disk == packaged_files(), "run scripts/package-plugins"


def test_the_skill_is_short_and_teaches_real_commands_and_a_valid_plan():
    skill = skill_text()
    assert set(yaml.safe_load(skill.split("---")[1])) == {"name", "description"}
    assert len(skill) < 4000
    commands = {command for names in MODULES.values() for command in names}
    assert set(re.findall(r"`keep-coding ([a-z-]+)", skill + INSTRUCTIONS)) <= commands
    plan = Plan.parse(json.loads(skill.split("```json")[1].split("```")[0]), "plan")
    assert plan.phases[0].acceptance_commands
