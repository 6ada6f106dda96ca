"""Watches for `import mxnet`, and hands it to ebbnet._front_end.

ebbnet.pth imports this at the start of every Python process, so it does as little as it can until then.
"""

import os
import sys

TYPE_CHECKING = False  # importing typing would cost more than all the rest
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

# MXNet's front end, and the toolkits on it that were written for the same Python and NumPy.
PACKAGES = frozenset(["mxnet", "gluoncv", "gluonnlp"])


def is_enabled() -> bool:
    return os.environ.get("EBB_IMPORT_HOOK", "").strip().lower() not in ("0", "off", "no", "false")


class Finder:
    """An entry of sys.meta_path."""

    def __init__(self) -> None:
        # Whether a package is adapted is settled as it is first imported, and holds for all its modules.
        self.adapted: set[str] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        package = name.partition(".")[0]
        if name == package:
            self.adapted.discard(name)
            others = os.environ.get("EBB_ADAPT_PACKAGES", "").replace(",", " ").split()
            if (name in PACKAGES or name in others) and name != "ebbnet" and is_enabled():
                self.adapted.add(name)
        if package not in self.adapted:
            return None
        from ebbnet._front_end.loader import find_adapted

        return find_adapted(name, path, [finder for finder in sys.meta_path if finder is not self])


sys.meta_path.insert(0, Finder())
