"""A stand-in for distutils.version, which left Python in 3.12."""

from __future__ import annotations

import functools
import re
from types import ModuleType
from typing import Any


@functools.total_ordering
class Version:
    """Compares by its runs of digits and of letters, in order."""

    def __init__(self, vstring: str) -> None:
        self.vstring = vstring
        self.version = [
            int(part) if part.isdigit() else part for part in re.findall(r"\d+|[A-Za-z]+", vstring)
        ]

    def _key(self) -> list[tuple[bool, int | str]]:
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == Version(str(other))._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < Version(str(other))._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


distutils: Any = ModuleType("distutils")
distutils.version = ModuleType("distutils.version")
distutils.version.LooseVersion = distutils.version.StrictVersion = Version
