"""Runs Verifpal on each case beside the models, and fails on any unexpected verdict.

A model NAME.vp has its cases in NAME.toml. A case makes some changes to the model (`with`). Then
every query must hold, but for those that it `skips`. A case that lists queries under `fails` asks
only those and the ones under `holds`. A query goes by the value that it is about. Each party
has one session, unless the case has more `sessions`: a replay needs two.

A change replaces text (`edits`), takes out the values whose names match a pattern (`removes`), or
gives secrets away before the run (`leaks`) or after it (`leaks_later`).
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
VERSION = "1.6.7"


@dataclass(frozen=True)
class Case:
    model: str
    name: str
    source: str
    sessions: int
    holds: list[str]
    fails: list[str]


def cases() -> Iterator[Case]:
    for path in sorted(HERE.glob("*.vp")):
        protocol, _, block = path.read_text().partition("queries[\n")
        queries = {line.split()[-1]: line for line in block.splitlines()[:-1]}
        listed = tomllib.loads(path.with_suffix(".toml").read_text())
        for name, case in listed["case"].items():
            source = _changed(protocol, [listed["change"][each] for each in case.get("with", [])])
            fails, skips = case.get("fails", []), case.get("skips", [])
            holds = case.get("holds", []) if fails else [q for q in queries if q not in skips]
            source += "\n".join(["queries[", *(queries[each] for each in holds + fails), "]\n"])
            sessions = case.get("sessions", 1)
            yield Case(path.stem, f"{path.stem}-{name}", source, sessions, holds, fails)


def _changed(source: str, changes: list[dict[str, Any]]) -> str:
    later = ""
    for change in changes:
        for old, new in change.get("edits", []):
            if old not in source:
                raise ValueError(f"the model has no {old!r} to replace")
            source = source.replace(old, new)
        if name := change.get("removes"):
            source = re.sub(rf"\t(({name}) = |_ = SIGNVERIF\(({name}),).*\n", "", source)
            source = re.sub(rf"\[?\b({name})\]?, ", "", source)
        for principal, secrets in change.get("leaks", {}).items():
            end = source.index("\n]", source.index(f"principal {principal}["))
            source = f"{source[:end]}\n\tleaks {secrets}{source[end:]}"
        for principal, secrets in change.get("leaks_later", {}).items():
            later += f"principal {principal}[leaks {secrets}]\n\n"
    return source + (later and f"phase[1]\n\n{later}")


def surprises(case: Case, verifpal: str, folder: Path, timeout_s: float) -> list[str]:
    """The case and Verifpal's report on it, with any attack, are left in the folder."""
    model, report = folder / f"{case.name}.vp", folder / f"{case.name}.txt"
    model.write_text(case.source)
    command = [verifpal, "verify", str(model), "--result-code", f"--sessions={case.sessions}"]
    try:
        # Verifpal looks for updates on the network only if it writes to a terminal.
        with report.open("w") as file:
            done = subprocess.run(command, stdout=file, stderr=file, timeout=timeout_s)
    except subprocess.TimeoutExpired:
        return [f"no verdict in {timeout_s:g} s"]
    queries = case.holds + case.fails
    text = report.read_text()
    code = "".join(text.split()[-1:])
    if done.returncode or not re.fullmatch("[ace][01]" * len(queries), code):
        return [f"Verifpal gave no verdict: see {report}"]
    if "search truncated" in text and case.holds:
        return [f"the search stopped short: see {report}"]
    return [
        f"{query} {'fails' if digit == '1' else 'holds'}"
        for query, digit in zip(queries, code[1::2], strict=True)
        if (digit == "1") != (query in case.fails)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="of cases' names, such as 'v2x-*'")
    parser.add_argument("--verifpal", default="verifpal")
    parser.add_argument("--out", type=Path, default=HERE.parent / "build" / "models")
    parser.add_argument("--timeout", type=float, default=600, help="in seconds, for each case")
    options = parser.parse_args()
    if not shutil.which(options.verifpal):
        sys.exit(f"this needs Verifpal: cargo install verifpal --locked --version {VERSION}")
    chosen = [case for case in cases() if fnmatch(case.name, options.pattern)]
    if not chosen:
        sys.exit(f"no case is called {options.pattern}")
    options.out.mkdir(parents=True, exist_ok=True)
    unexpected = 0
    for case in chosen:
        start_s = os.times().children_user
        found = surprises(case, options.verifpal, options.out, options.timeout)
        cpu_s = os.times().children_user - start_s
        unexpected += bool(found)
        expected = f"{len(case.holds)} hold, {len(case.fails)} fail"
        outcome = f"UNEXPECTED: {', '.join(found)}" if found else f"as expected: {expected}"
        print(f"{case.name:46} {cpu_s:5.1f} CPU s  {outcome}", flush=True)
    print(f"{len(chosen)} cases, {unexpected} unexpected. The attacks are in {options.out}")
    sys.exit(bool(unexpected))


if __name__ == "__main__":
    main()
