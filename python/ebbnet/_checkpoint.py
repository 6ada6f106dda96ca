"""Finds a checkpoint's two files from the ways in which people name it."""

from __future__ import annotations

import os
import re
from pathlib import Path

_GRAPH_ENDINGS = ("-symbol.json", "_symbol.json", ".json")
_EPOCH = re.compile(r"-\d+$")


def find_checkpoint(name: str, epoch: int | None, params: str | None) -> tuple[Path, Path]:
    """The graph and the weights. `name` is a prefix, perhaps with an epoch, either file, or their folder."""
    if epoch is not None and params is not None:
        raise ValueError("give either epoch or params, not both")
    graph, named_params = _find_graph(name)
    if params is None and epoch is None:
        params = named_params
    return Path(graph), Path(params or _find_params(_prefix_of(graph), epoch))


def _prefix_of(graph: str) -> str:
    return next((graph[: -len(ending)] for ending in _GRAPH_ENDINGS if graph.endswith(ending)), graph)


def _find_graph(name: str) -> tuple[str, str | None]:
    """The graph, and the weights too if the name says which."""
    if name.endswith(".json"):
        return name, None
    is_params = name.endswith(".params")
    stem = name[: -len(".params")] if is_params else name
    # A prefix may itself end in digits, so it is tried whole first.
    for prefix in (stem, _EPOCH.sub("", stem)):
        for ending in _GRAPH_ENDINGS:
            if os.path.isfile(prefix + ending):
                return prefix + ending, stem + ".params" if is_params or prefix != stem else None
    if not os.path.isdir(name):
        wanted = (_EPOCH.sub("", stem) if is_params else stem) + "-symbol.json"
        raise FileNotFoundError(f"there is no model {name!r}: its graph, {wanted!r}, does not exist")
    graphs = sorted(file for file in os.listdir(name) if file.endswith("symbol.json") and file[0] != ".")
    if not graphs:
        raise FileNotFoundError(f"the folder {name!r} holds no model: no file's name ends in -symbol.json")
    if len(graphs) > 1:
        raise ValueError(
            f"the folder {name!r} holds several models; name one of {[*map(_prefix_of, graphs)]}"
        )
    return os.path.join(name, graphs[0]), None


def _find_params(prefix: str, epoch: int | None) -> str:
    folder, model = os.path.split(prefix)
    pattern = re.compile(re.escape(model) + r"(?:-(\d+))?\.params")
    matches = filter(None, map(pattern.fullmatch, os.listdir(folder or ".")))
    by_epoch = {int(match[1] or -1): match[0] for match in matches}
    if not by_epoch:
        raise FileNotFoundError(f"{prefix!r} has no weights beside it, such as {model}-0000.params")
    if epoch is not None and epoch not in by_epoch:
        raise FileNotFoundError(
            f"{prefix!r} has no weights for epoch {epoch}; it has {sorted(by_epoch.values())}"
        )
    return os.path.join(folder, by_epoch[max(by_epoch) if epoch is None else epoch])
