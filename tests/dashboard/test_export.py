import re

from tests.projects import planned


def test_every_link_of_an_export_leads_to_a_file_of_it(eventful, tmp_path):
    folder = tmp_path / "review"
    reply = eventful.repo.ok("dashboard", "--export", folder)
    pages = {file.name: file.read_text() for file in folder.glob("*.html")}
    assert reply == {"index": str(folder / "index.html"), "pages": len(pages)}
    assert {"phases-tax.html", "plan_version-1.html", f"claims-{eventful.old_claim}.html"} <= pages.keys()
    for name, html in pages.items():
        assert "<img src=x" not in html and str(eventful.repo.root) not in html, name
        for link in re.findall(r'(?:href|src)="([^#"]+)"', html):
            assert (folder / link).is_file(), (name, link)


def test_an_export_replaces_an_earlier_one_and_nothing_else(shop, tmp_path):
    folder = tmp_path / "review"
    assert shop.cli("dashboard", "--export", folder).code == 3 and not folder.exists()
    planned(shop).ok("dashboard", "--export", folder)
    (folder / ".DS_Store").write_text("")
    assert "index.html" in shop.cli("dashboard", "--export", folder).out.replace("\n", "")
    (folder / "notes.txt").write_text("mine")
    for target in (folder, folder / "notes.txt"):
        error = shop.cli("dashboard", "--export", target, "--json").json["error"]
        assert error["code"] == "folder-not-empty" and "notes.txt" in error["message"]
    assert (folder / "notes.txt").read_text() == "mine" and (folder / "index.html").exists()
