# SPDX-License-Identifier: GPL-2.0
"""The README and Documentation/: their links lead somewhere, and the first steps work."""

import re
import shlex
from functools import cache

import pytest
from compare import BUILD, TOP

core = pytest.importorskip("docutils.core")
nodes = pytest.importorskip("docutils.nodes")

DOCS = TOP / "Documentation"
README = (TOP / "README").read_text()
PAGES = sorted(DOCS.rglob("*.rst"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def parsed(page):
    """Raises at any warning, such as that of a table whose columns do not line up."""
    return core.publish_doctree(page.read_text(), settings_overrides={"halt_level": 2})


@each_page
def test_links_lead_to_a_page_and_its_section(page):
    for link in parsed(page).findall(nodes.reference):
        name, _, section = link.get("refuri", "").partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), name
        assert not section or section in parsed(target).ids, link["refuri"]


@each_page
def test_the_files_that_are_named_exist(page):
    text = page.read_text()
    paths = re.findall(r"(?<![\w/])(?:kmod|packaging|selftests|uapi|user)/[\w./*-]*[\w/]", text)
    assert [path for path in paths if not any(TOP.glob(path.rstrip("/")))] == []
    assert set(re.findall(r"[\w-]+\.rst", text)) <= {other.name for other in PAGES}


def test_the_readme_lists_each_page_once():
    listed = re.findall(r"(?m)^  (\S+\.rst) ", README)
    assert sorted(listed) == sorted(page.name for page in DOCS.glob("*.rst"))


def test_each_picture_is_shown_and_the_readme_names_it():
    pictures = {picture.name for picture in DOCS.glob("*.png")}
    shown = {image["uri"] for page in PAGES for image in parsed(page).findall(nodes.image)}
    assert shown == pictures
    assert set(re.findall(r"Documentation/(\S+\.png)", README)) == pictures


def test_the_first_steps_of_the_readme_find_the_hot_function_and_the_waits(lab):
    (lab.folder / "selftests").symlink_to(TOP / "selftests")
    (lab.folder / "build").mkdir()
    for tool in "perfx", "perfx-read", "perfx-record":
        (lab.folder / "build" / tool).symlink_to(BUILD / tool)
    steps = README[README.index("Try it") : README.index("The parts")]
    printed = {}
    for line in re.findall(r"(?m)^    ((?:cc |build/).*)", steps):
        words = shlex.split(line, comments=True)
        result = lab.run(*words)
        assert result.status == 0, (line, result.err)
        printed[" ".join(words[1:])] = result.out
    assert "[.] spin" in printed["report"]
    assert "queue.c: spin" in printed["annotate --by-line"]
    assert re.search(r"waiter +blocked", printed["report --wall"])
