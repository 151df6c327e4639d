"""Loads a tree's custom modules, and gives them the globals that Salt gives them."""

import functools
import inspect
import linecache
import sys
import types
from collections.abc import Mapping
from typing import Any, Callable, Dict, Iterator, List, Optional, Set

Function = Callable[..., Any]
Source = Dict[str, Any]  # kind, name, origin, text, and families: the names that it may load under


class Unavailable(Exception):
    """A module declined to load, or has no such function."""


class Grains(Dict[str, Any]):
    """Grains, of which the costly ones are fetched when they are first read."""

    def __init__(self, ask: Function) -> None:
        super().__init__()
        self.ask = ask
        self.unread: Set[str] = set()

    def __missing__(self, key: str) -> Any:
        if key not in self.unread:
            raise KeyError(key)
        return self.setdefault(key, self.ask("grain", key))

    def __contains__(self, key: object) -> bool:
        return key in self.unread or super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default


class Functions(Mapping):  # type: ignore[type-arg]
    """__salt__, __states__ and __utils__: functions by name, also as salt.cmd.run."""

    def __init__(self, find: Callable[[str], Optional[Function]], names: Callable[[], List[str]]) -> None:
        self._find, self._names = find, names

    def __getitem__(self, name: str) -> Function:
        function = self._find(name)
        if function is None:
            raise KeyError(name)
        return function

    def __getattr__(self, family: str) -> Any:
        if family.startswith("_"):
            raise AttributeError(family)
        return Family(self, family)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())


def execution_functions(ask: Function) -> Functions:
    def find(name: str) -> Optional[Function]:
        return (lambda *args, **kwargs: ask("call", name, args, kwargs)) if ask("has", name) else None

    return Functions(find, lambda: list(ask("functions")))


class Family:
    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Function:
        return self._functions[self._name + "." + function]


@functools.lru_cache(maxsize=1024)
def compiled(origin: str, text: str) -> types.CodeType:
    linecache.cache[origin] = (len(text), None, text.splitlines(True), origin)
    return compile(text, origin, "exec", dont_inherit=True)


def execute(source: Source, names: Dict[str, Any]) -> types.ModuleType:
    module = types.ModuleType("salt.loaded.ext.{kind}.{name}".format(**source))
    vars(module).update(names, __file__=source["origin"])
    exec(compiled(source["origin"], source["text"]), vars(module))
    return module


def public_functions(module: types.ModuleType) -> Dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    return {
        aliases.get(name, name): value
        for name, value in vars(module).items()
        if not name.startswith("_") and callable(value) and not inspect.isclass(value)
    }


class Scope:
    """The modules of one host. Each scope runs them afresh, so no global is shared between hosts."""

    def __init__(self, sources: List[Source], ask: Function) -> None:
        self.sources, self.ask = sources, ask
        self.loaded: Dict[str, Any] = {}
        self.opts: Dict[str, Any] = {}
        self.grains = Grains(ask)
        self.pillar: Dict[str, Any] = {}
        self.low: Dict[str, Any] = {}
        self.names: Dict[str, Any] = {
            "__opts__": self.opts,
            "__grains__": self.grains,
            "__pillar__": self.pillar,
            "__low__": self.low,
            "__context__": {},
            "__env__": "base",
            "__salt__": execution_functions(ask),
            "__states__": Functions(self.find_state, lambda: list(ask("states"))),
            "__utils__": Functions(self.find_util, list),
        }

    def enter(self, env: Dict[str, Any]) -> None:
        """Take xssh's view of the host, in place, since loaded modules hold these maps."""
        for mine, name in ((self.opts, "opts"), (self.grains, "grains"), (self.pillar, "pillar"), (self.low, "low")):
            mine.clear()
            mine.update(env[name])
        self.grains.unread = set(env["unread"])
        self.opts.update(grains=self.grains, pillar=self.pillar)
        self.names["__env__"] = env["saltenv"]
        for _, module in self.loaded.values():
            module.__env__ = env["saltenv"]

    def find_runner(self, name: str) -> Optional[Function]:
        """A runner's __salt__ holds other runners, of which salt.cmd calls an execution function."""
        if name == "salt.cmd":
            return lambda fun, *args, **kwargs: self.ask("call", fun, args, kwargs)
        return lambda *args, **kwargs: self.ask("call", "saltutil.runner", [name, args, kwargs], {})

    def find_state(self, name: str) -> Optional[Function]:
        def run(*args: Any, **kwargs: Any) -> Any:
            return self.ask("state", name, args, kwargs, self.opts.get("test"))

        return run if self.ask("has_state", name) else None

    def find_util(self, name: str) -> Optional[Function]:
        family, _, function = name.partition(".")
        try:
            return self.functions("utils", family).get(function)
        except Unavailable:
            return getattr(sys.modules.get("salt.utils." + family), function, None)

    def load(self, source: Source) -> Any:
        """Return the name that a module loads under, and the module. A refusal is not remembered:
        an earlier state may yet install what it lacks."""
        if source["origin"] not in self.loaded:
            own = {"__salt__": Functions(self.find_runner, list)} if source["kind"] == "runners" else {}
            module = execute(source, {**self.names, **own})
            if inspect.isfunction(vars(module).get("__init__")):
                vars(module)["__init__"](self.opts)
            verdict, reason = getattr(module, "__virtual__", lambda: True)(), ""
            if isinstance(verdict, tuple):
                verdict, reason = verdict[0], ": {}".format(verdict[-1])
            if not verdict:
                raise Unavailable("{} declined to load{}".format(source["origin"], reason))
            name = verdict if isinstance(verdict, str) else getattr(module, "__virtualname__", source["name"])
            self.loaded[source["origin"]] = name, module
        return self.loaded[source["origin"]]

    def functions(self, kind: str, family: str) -> Dict[str, Function]:
        found: Dict[str, Function] = {}
        refusals = []
        for source in self.sources:
            if source["kind"] != kind or family not in source["families"]:
                continue
            try:
                name, module = self.load(source)
            except Unavailable as refusal:
                refusals.append(str(refusal))
                continue
            if name == family:
                found = {**public_functions(module), **found}
        if not found:
            raise Unavailable("; ".join(refusals) or "no module loads under the name " + family)
        return found
