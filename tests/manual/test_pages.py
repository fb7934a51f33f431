"""The manual's links lead somewhere, and the commands that its prose names exist."""

import re
import shlex

import click
import pytest
from support import manual
from support.needs import ROOT

from pqrig.cli import main

each_page = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)


def links(page):
    """Each file that the page links to, and the heading in it."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page))
    return {((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in targets}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unknown_words(line):
    """The subcommands and options of a command line that pqrig does not have."""
    command, words = main, shlex.split(line)[1:]
    while isinstance(command, click.Group) and words and words[0].isalnum():
        if (command := command.get_command(click.Context(command), words[0])) is None:
            return words[:1]
        words = words[1:]
    known = {"--help"}.union(*(each.opts + each.secondary_opts for each in command.params))
    return [word for word in words if word.startswith("--") and word not in known]


def test_the_readme_lists_every_page():
    assert set(manual.PAGES[1:]) <= {path for path, _ in links(manual.README)}


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [link for link in links(page) if link[1] and link[1] not in anchors(link[0])] == []


@each_page
def test_what_the_prose_says_to_type_exists(page):
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", manual.prose(page))]
    labels = ("pqrig hybrid 1",)  # constants of the wire formats
    typed = [span for span in spans if span.startswith("pqrig ") and not span.startswith(labels)]
    assert {line: unknown_words(line) for line in typed if unknown_words(line)} == {}
    scripts = [span.split()[1] for span in spans if re.match(r"python \S+\.py", span)]
    assert [name for name in scripts if not (ROOT / name).exists()] == []
    rules = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {span.split()[1] for span in spans if span.startswith("make ")} <= set(rules)


def test_a_wrong_command_or_option_would_be_noticed():
    assert unknown_words("pqrig v2x drive --loss 1") == ["drive"]
    assert unknown_words("pqrig v2x simulate --loss 1 --cars 5") == ["--cars"]


@each_page
def test_no_example_escapes_being_run_by_lacking_its_language(page):
    others = [each for each in manual.blocks(page) if each.language not in ("sh", "python", "toml")]
    assert [each for each in others if re.search(r"(?m)^(\$ |import )?pqrig\b", each.text)] == []
