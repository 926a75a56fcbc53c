"""Runs the manual's commands. As a script (`make docs`), it writes their output into the pages.

A `console` block holds commands after `$ `, each followed by its output. A comment such as
`<!-- show: Scores, Findings -->` just above it keeps only those sections of a report.
"""

import os
import re
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from support import ROOT

from regress_cli.spec.spec import OPTIONS, options_of
from regress_cli.spec.usage import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"
BLOCK = re.compile(r"(?:<!-- show: (.*) -->\n)?```console\n((?s:.*?))```")
HEADING = re.compile(
    r"\n\n(?=(?:Search|Scores.*|Coefficients.*|Effects with.*|Features with.*|Columns|Checks"
    r"|What matters.*|Gradient descent|Variance inflation|Residuals|Most influential rows"
    r"|Correlations|Findings"
    r"|Strongest correlations|Error over alpha.*|Normal Q-Q|Residuals? (?:against|histogram).*)\n)"
)


def shell(command, folder):
    if not (folder / "sample_data").exists():
        (folder / "sample_data").symlink_to(ROOT / "sample_data")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}
    return subprocess.run(
        ["bash", "-c", command], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )


def output_of(command, sections, folder):
    done = shell(command, folder)
    if done.returncode:
        raise SystemExit(f"`{command}` failed:\n{done.stderr}")
    if not sections or not done.stdout:
        return done.stdout
    kept = (
        part
        for part in HEADING.split(done.stdout.rstrip())
        if part.startswith(tuple(sections.split(", ")))
    )
    return "...\n" + "\n\n".join(kept) + "\n"


def refreshed(page, folder):
    def rerun(block):
        commands = re.findall(r"^\$ (.*)", block[2], re.MULTILINE)
        shown = "".join(f"$ {each}\n{output_of(each, block[1], folder)}" for each in commands)
        return block[0].replace(block[2], shown)

    return reference() if page == REFERENCE else BLOCK.sub(rerun, page.read_text(encoding="utf-8"))


def reference():
    lines = [
        "# Commands\n",
        "`make docs` generates this page from the code.\n",
        "DATA is a file, `-` for standard input, or a folder or quoted glob of parts. COLS is a",
        "comma-separated list. Column names match exactly first, then ignoring case and spacing.",
        "With no MODEL, `evaluate` and `diagnose` fit one with `fit`'s options, unsaved.\n",
    ]
    for name, command in COMMANDS.items():
        lines += [
            f"## `regress {name} {command.arguments}`\n",
            f"{command.summary}\n",
            "```sh",
            *command.examples,
            "```\n",
        ]
    for heading, options in groupby(OPTIONS, key=lambda option: option.heading):
        lines += [f"## {heading} options\n", "| Option | Meaning | Commands |", "|---|---|---|"]
        for option in options:
            about = option.about
            usage = f"{about.short}, " if about.short else ""
            usage += f"{option.flag} {about.metavar}".strip()
            meaning = about.help.replace("*", "\\*") + (
                " May be repeated." if about.repeats else ""
            )
            names = [name for name in COMMANDS if option in options_of(name)]
            lines.append(f"| `{usage}` | {meaning} | {', '.join(names)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    for page in {*PAGES, REFERENCE}:
        with tempfile.TemporaryDirectory() as name:
            page.write_text(refreshed(page, Path(name)), encoding="utf-8")
