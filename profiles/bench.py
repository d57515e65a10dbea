"""Reruns benchmarks, and puts what each prints in its place in the docs."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import MISSED, ROOT, WARPFIT

PAGES = ROOT / "docs/performance.md", ROOT / "docs/experiments.md"
# The pages list the benchmarks: a name, any arguments, and then its figures.
SECTION = re.compile(r"^<!-- bench (\w+)(.*) -->\n((?s:.*?))^<!-- end -->$", re.MULTILINE)


def describe_machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    devices = subprocess.check_output([WARPFIT, "devices", "-q"], text=True)
    instructions = re.search(r"baseline|AVX[-+\w]+", devices)
    return ", ".join(found[found.lastindex or 0] for found in (name, instructions) if found)


def rewrite(page: str, heading: str, figures: str) -> str:
    """Replaces the figures of the section that starts with this line."""
    return SECTION.sub(
        lambda old: f"{heading}\n{figures}<!-- end -->" if old[0].startswith(heading) else old[0],
        page,
    )


def rerun(heading: str, name: str, arguments: list[str]) -> int:
    """A benchmark that fails leaves its old figures. Returns its exit status."""
    began = time.monotonic()
    script = Path(__file__).with_name(f"bench_{name}.py")
    result = subprocess.run([sys.executable, script, *arguments], stdout=subprocess.PIPE, text=True)
    print(result.stdout, flush=True)
    if result.returncode in (0, MISSED):
        minutes = max(1, round((time.monotonic() - began) / 60))
        figures = f"\n{result.stdout}*One run of {minutes} min on {describe_machine()}.*\n\n"
        for page in PAGES:
            page.write_text(rewrite(page.read_text(), heading, figures))
    return result.returncode


def main() -> int:
    sections = [section for page in PAGES for section in SECTION.finditer(page.read_text())]
    names = list(dict.fromkeys(section[1] for section in sections))
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--stanford", metavar="FOLDER", help="holds Stanford's GloVe programs")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"there is no benchmark {min(unknown)}; there are {', '.join(names)}")

    failed = []
    for section in sections:
        name, arguments = section[1], section[2].split()
        if args.names and name not in args.names:
            continue
        if "--stanford" in arguments:
            if not args.stanford:
                print(f"skipped: {name} beside Stanford's, which needs --stanford", file=sys.stderr)
                continue
            arguments.append(args.stanford)
        if rerun(section[0].partition("\n")[0], name, arguments):
            failed.append(name)
    if failed:
        print("failed, or missed a target:", *failed, file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
