"""Lets libraries from Debian load with glibc 2.28.

All that they need of a later one is exp, log and pow of 2.29, which are faster but give the same
values. This makes each ask for the earlier ones instead.
"""

import struct
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection


def lower(path: Path) -> None:
    with path.open("r+b") as file:
        section = ELFFile(file).get_section_by_name(".gnu.version_r")
        assert isinstance(section, GNUVerNeedSection)
        needs = [need for _, own in section.iter_versions() for need in own]
        oldest = next(need for need in needs if need.name == "GLIBC_2.2.5")
        table = bytes(section.data())
        for need in (need for need in needs if need.name == "GLIBC_2.29"):
            flags = need["vna_flags"], need["vna_other"]
            old, new = (
                struct.pack("<IHHI", n["vna_hash"], *flags, n["vna_name"]) for n in (need, oldest)
            )
            table = table.replace(old, new)
        file.seek(section["sh_offset"])
        file.write(table)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        lower(Path(name))
