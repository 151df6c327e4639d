"""Loads a tree's custom modules and Salt's, and gives them the globals that Salt gives them."""

import copy
import functools
import getpass
import inspect
import linecache
import sys
import traceback
import types
from collections.abc import Mapping
from typing import Any, Callable, Dict, Iterator, List, Optional, Set

Function = Callable[..., Any]
Source = Dict[str, Any]  # kind, name, origin, text, package, and families: the names that it may load under

BORROWED = "salt_python:"  # what the origin of a borrowed file starts with


class Unavailable(Exception):
    """A module declined to load, or has no such function."""


class Dunder(Dict[str, Any]):
    """A map such as __opts__. In Salt it is a proxy, whose method value returns the map itself."""

    def value(self) -> "Dunder":
        return self


class Grains(Dunder):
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

    def __deepcopy__(self, memo: Any) -> "Grains":
        other = Grains(self.ask)
        other.update(copy.deepcopy(dict(self), memo))
        other.unread = set(self.unread)
        return other


class Functions(Mapping):  # type: ignore[type-arg]
    """__salt__, __states__ and __utils__: functions by name, also as salt.cmd.run."""

    def __init__(self, find: Callable[[str], Optional[Function]], names: Callable[[], List[str]]) -> None:
        self._find, self._names = find, names
        self._set: Dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        function = self._set.get(name) or self._find(name)
        if function is None:
            raise KeyError(name)
        return function

    def __setitem__(self, name: str, function: Function) -> None:
        self._set[name] = function

    def __getattr__(self, family: str) -> Any:
        if family.startswith("_"):
            raise AttributeError(family)
        return Family(self, family)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __bool__(self) -> bool:
        return True

    def __deepcopy__(self, memo: Any) -> "Functions":
        return self

    def items(self) -> Any:
        """A listing loads no module: each function is found when it is called."""
        return [(name, functools.partial(self._call, name)) for name in self]

    def _call(*args: Any, **kwargs: Any) -> Any:
        return args[0][args[1]](*args[2:], **kwargs)

    def value(self) -> "Functions":
        return self

    def missing_fun_string(self, name: str) -> str:
        return "{!r} is not available.".format(name)


class Family:
    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Function:
        return self._functions[self._name + "." + function]


@functools.lru_cache(maxsize=1024)
def compiled(origin: str, text: str) -> types.CodeType:
    linecache.cache[origin] = (len(text), None, text.splitlines(True), origin)
    return compile(text, origin, "exec", dont_inherit=True)


def package_of(kind: str) -> str:
    """Return the package in which the files of a tree's folder find each other by relative imports."""
    return "xssh_tree_" + kind


def execute(source: Source, names: Dict[str, Any]) -> types.ModuleType:
    name = "salt.loaded.{}.{kind}.{name}".format("int" if source["origin"].startswith(BORROWED) else "ext", **source)
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(names, __file__=source.get("file", source["origin"]), __package__=source.get("parent", package_of(source["kind"])))
    if source["package"] and "parent" not in source:
        module.__package__, module.__path__ = "{}.{}".format(module.__package__, source["name"]), []
        sys.modules[module.__package__] = module
    exec(compiled(source["origin"], source["text"]), vars(module))
    return module


def public_functions(module: types.ModuleType) -> Dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    found = {
        aliases.get(name, name): value
        for name, value in vars(module).items()
        if not name.startswith("_") and callable(value) and not inspect.isclass(value)
    }
    # Salt's own depends decorator only takes notes, and leaves it to the loader to drop functions.
    depends = getattr(sys.modules.get("salt.utils.decorators"), "Depends", None)
    if depends is None:
        return found
    _, kind, stem = module.__name__.rsplit(".", 2)
    named = {stem + "." + name: function for name, function in found.items()}
    depends.enforce_dependencies(named, kind, stem)
    return {name[len(stem) + 1 :]: function for name, function in named.items()}


def describe(fault: BaseException) -> str:
    """Name the line that a fault came from: of the tree's own code, or else of Salt's."""
    if isinstance(fault, SyntaxError):
        return "{}:{}: SyntaxError: {}".format(fault.filename, fault.lineno, fault.msg)
    elsewhere = ("<", sys.base_prefix + "/lib", sys.prefix + "/lib")
    frames = [f for f in traceback.extract_tb(fault.__traceback__) if not f.filename.startswith(elsewhere)]
    frames = [f for f in frames if not f.filename.startswith(BORROWED)] or frames
    place = "{}:{}: ".format(frames[-1].filename, frames[-1].lineno) if frames else ""
    return "{}{}: {}".format(place, type(fault).__name__, fault)


class Scope:
    """The modules of one host. Each scope runs them afresh, so no global is shared between hosts."""

    def __init__(self, sources: List[Source], ask: Function, opts: Optional[Dunder] = None) -> None:
        self.sources, self.ask = sources, ask
        self.loaded: Dict[str, Any] = {}
        self.opts = Dunder() if opts is None else opts
        self.grains = Grains(ask)
        self.pillar = Dunder()
        self.low = Dunder()
        self.lowstate: List[Any] = []
        self.names: Dict[str, Any] = {
            "__opts__": self.opts,
            "__grains__": self.grains,
            "__pillar__": self.pillar,
            "__low__": self.low,
            "__lowstate__": self.lowstate,
            "__context__": Dunder(),
            "__env__": "base",
            "__proxy__": Dunder(),
            "__salt__": Functions(self.find_function, lambda: self.list_names("functions")),
            "__states__": Functions(self.find_state, lambda: self.list_names("states")),
            "__utils__": Functions(self.find_util, list),
            "__serializers__": Functions(functools.partial(self.borrow, "serializers"), list),
        }

    def enter(self, env: Dict[str, Any]) -> None:
        """Take xssh's view of the host, in place, since loaded modules hold these maps."""
        for mine, name in ((self.opts, "opts"), (self.grains, "grains"), (self.pillar, "pillar"), (self.low, "low")):
            mine.clear()
            mine.update(env[name])
        self.lowstate[:] = env["required"] + [env["low"]]
        self.grains.unread = set(env["unread"])
        self.opts.update(grains=self.grains, pillar=self.pillar)
        self.names["__env__"] = env["saltenv"]
        for _, module in self.loaded.values():
            module.__env__ = env["saltenv"]

    def list_names(self, what: str) -> List[str]:
        return list(self.ask(what))

    def borrowed(self, kind: str, name: str) -> Function:
        """Return Salt's function of that name."""
        raise Unavailable("salt_python is not set")

    def borrow(self, kind: str, name: str) -> Optional[Function]:
        """Return Salt's function of that name, or None. Without Salt, a stand-in serves."""
        family, _, function = name.partition(".")
        return getattr(sys.modules.get("salt.{}.{}".format(kind, family)), function, None)

    def find_function(self, name: str) -> Optional[Function]:
        where = self.ask("where", name)
        if where == "salt":
            return self.borrow("modules", name)
        return (lambda *args, **kwargs: self.ask("call", name, args, kwargs)) if where else None

    def find_runner(self, name: str) -> Optional[Function]:
        """A runner's __salt__ holds other runners, of which salt.cmd calls an execution function."""
        if name == "salt.cmd":
            return lambda fun, *args, **kwargs: self.ask("call", fun, args, kwargs)
        return lambda *args, **kwargs: self.ask("call", "saltutil.runner", [name, args, kwargs], {})

    def find_state(self, name: str) -> Optional[Function]:
        def run(*args: Any, **kwargs: Any) -> Any:
            return self.ask("state", name, args, kwargs, self.opts.get("test"))

        where = self.ask("where_state", name)
        return self.borrow("states", name) if where == "salt" else run if where else None

    def find_util(self, name: str) -> Optional[Function]:
        family, _, function = name.partition(".")
        try:
            return self.functions("utils", family).get(function)
        except Unavailable:
            return self.borrow("utils", name)

    def globals_for(self, source: Source) -> Dict[str, Any]:
        own = {"__salt__": Functions(self.find_runner, list)} if source["kind"] == "runners" else {}
        if source["kind"] == "states":
            return dict(self.names, __user__=self.opts.get("user") or getpass.getuser(), __instance_id__=str(id(self)))
        return {**self.names, **own}

    def load(self, source: Source) -> Any:
        """Return the name that a module loads under, and the module. A refusal is not remembered:
        an earlier state may yet install what it lacks."""
        if source["origin"] not in self.loaded:
            module = execute(source, self.globals_for(source))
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
