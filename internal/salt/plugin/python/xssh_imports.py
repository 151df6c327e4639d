"""Lets a tree's modules import the files beside them and those in _utils, as Salt does by its search path."""

import importlib.abc
import importlib.machinery
import sys
import types
from typing import Any, Dict, List, Optional, Tuple

from xssh_loader import Source, compiled, package_of


class TreeFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """A module's loader_state is its kind, and its path in the folder of that kind."""

    def __init__(self, sources: List[Source]) -> None:
        self.kinds = {source["origin"]: source["kind"] for source in sources}
        self.files: Dict[Tuple[str, str], Optional[Source]] = {}  # None for a folder without __init__.py
        for source in reversed(sources):
            steps = source["name"].split("/")
            for depth in range(len(steps)):
                self.files.setdefault((source["kind"], "/".join(steps[:depth])), None)
            self.files[source["kind"], source["name"]] = source

    def importing_kind(self) -> str:
        frame: Optional[types.FrameType] = sys._getframe()
        while frame and frame.f_code.co_filename.startswith(("<", getattr(importlib, "__file__", "<"))):
            frame = frame.f_back
        return self.kinds.get(frame.f_code.co_filename, "") if frame else ""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        parent, _, last = name.rpartition(".")
        if name.startswith(package_of("")):
            top, _, rest = name.partition(".")
            keys = [(top[len(package_of("")) :], rest.replace(".", "/"))]
        elif not parent:
            keys = [(self.importing_kind(), name), ("utils", name)]
        else:
            spec = getattr(sys.modules.get(parent), "__spec__", None)
            keys = [(spec.loader_state[0], spec.loader_state[1] + "/" + last)] if spec and spec.loader is self else []
        for key in keys:
            if key in self.files:
                source = self.files[key]
                return importlib.machinery.ModuleSpec(name, self, loader_state=key, is_package=not source or source["package"])
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        source = module.__spec__ and self.files[module.__spec__.loader_state]
        if source:
            module.__file__ = source["origin"]
            exec(compiled(source["origin"], source["text"]), vars(module))
