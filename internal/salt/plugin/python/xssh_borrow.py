"""Imports Salt and its libraries from the installation that salt_python names, a file at a time, through xssh."""

import ast
import contextlib
import functools
import importlib
import importlib.abc
import importlib.machinery
import io
import os
import re
import sys
import threading
import types
from typing import Any, Dict, List, Optional, Set

import xssh_callbacks as callbacks
from xssh_loader import BORROWED, Dunder, Function, Functions, Scope, Source, Unavailable, compiled, describe, public_functions

# Where borrowed files claim to be. No path below a device exists, so nobody can plant a file beside them.
HOME = "/dev/null/salt_python/"

OWN = ("salt", "saltext")

# What the standard library itself looks for in vain. To ask for these would start the survey of Salt for nothing.
STANDARD = {"org", "java", "nt", "msvcrt", "winreg", "_winapi", "_winreg", *getattr(sys, "stdlib_module_names", ())}


class Library:
    def __init__(self, ask: Function) -> None:
        self.ask = ask
        self.pid = os.getpid()

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def answer(self, question: str, subject: str = "") -> Any:
        if os.getpid() != self.pid:
            return None  # a forked child has no line to xssh
        return self.ask("library", question, subject)

    def source(self, name: str) -> Optional[Source]:
        contents = self.answer("contents")
        found = contents and name.partition(".")[0] in contents["packages"] and self.answer("import", name)
        if not found:
            return None
        path = name.replace(".", "/") + ("/__init__.py" if found["package"] else ".py")
        parent, _, stem = name.rpartition(".")
        return dict(found, name=stem, origin=BORROWED + path, file=HOME + path, parent=name if found["package"] else parent)

    def default(self, key: str) -> Any:
        """Salt's modules keep their defaults in a table of its config module, which is too costly to import for that."""
        source = self.source("salt.modules.config")
        table = re.search(r"(?ms)^DEFAULTS = (\{$.*?^\})", source["text"] if source else "")
        entries: Any = ast.parse(table[1] if table else "{}", mode="eval").body
        for name, value in zip(entries.keys, entries.values):
            with contextlib.suppress(ValueError):  # a few are computed
                if ast.literal_eval(name) == key:
                    return ast.literal_eval(value)
        return ""


class SaltPackage(types.ModuleType):
    """Salt's modules often use a part of Salt that they do not import, since a minion has imported it long before."""

    def __getattr__(self, name: str) -> Any:
        child = self.__name__ + "." + name
        try:
            if not name.startswith("__"):
                return importlib.import_module(child)
        except ModuleNotFoundError as fault:
            if fault.name != child:
                raise
        raise AttributeError("module {!r} has no attribute {!r}".format(self.__name__, name))


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One that comes first provides Salt, whatever the host has. One that comes last provides the libraries that the host lacks."""

    def __init__(self, library: Library, current: callbacks.Current, first: bool) -> None:
        self.library, self.current, self.first = library, current, first

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        top = name.partition(".")[0]
        if top in STANDARD or self.first != (top in OWN):
            return None
        # A library is the host's or it is borrowed, never a mixture.
        if name != top and getattr(sys.modules.get(top), "__loader__", None) is not self:
            return None
        source = self.library.source(name)
        if source is None:
            return None
        spec = importlib.machinery.ModuleSpec(name, self, loader_state=source)
        spec.submodule_search_locations = [os.path.dirname(source["file"])] if source["package"] else None
        return spec

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> Optional[types.ModuleType]:
        return SaltPackage(spec.name) if spec.name in ("salt", "salt.utils") else None

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__
        source = module.__spec__.loader_state
        module.__file__ = source["file"]
        exec(compiled(source["origin"], source["text"]), vars(module))
        adapt = ADAPTERS.get(module.__name__)
        if adapt:
            adapt(module, self)


def adapt_version(module: Any, finder: Finder) -> None:
    """Salt reads its exact version from a file beside its code."""
    version = finder.library.answer("contents")["version"]
    if version:
        parsed = module.SaltStackVersion.parse(version)
        vars(module).update(__saltstack_version__=parsed, __version__=parsed.string, __version_info__=parsed.info)


def adapt_context(module: Any, finder: Finder) -> None:
    def loader(_: Any) -> Any:
        return types.SimpleNamespace(pack=dict(finder.current().names, __file_client__=None), pack_self=None, parent_loader=None)

    module.LoaderContext.loader = loader


def adapt_templates(module: Any, finder: Finder) -> None:
    def render(text: str, context: Dict[str, Any], tmplpath: Any = None) -> Any:
        return callbacks.render_text(finder.current(), "jinja", text, context)

    module.render_jinja_tmpl = render
    module.JINJA = module.TEMPLATE_REGISTRY["jinja"] = module.wrap_tmpl_func(render)
    adapt_jinja(importlib.import_module("jinja2"), finder)


def adapt_jinja(module: Any, finder: Finder) -> None:
    """Some modules render the files of salt/templates."""
    original, folder = module.FileSystemLoader.get_source, HOME + "salt/templates/"

    def get_source(self: Any, environment: Any, template: str) -> Any:
        path = os.path.join(self.searchpath[0], template) if self.searchpath else ""
        text = finder.library.answer("template", path[len(folder) :]) if path.startswith(folder) else None
        return original(self, environment, template) if text is None else (text, path, lambda: True)

    module.FileSystemLoader.get_source = get_source


def adapt_files(module: Any, finder: Finder) -> None:
    """Salt opens some of its own files."""
    original = module.fopen

    @functools.wraps(original)
    def fopen(*args: Any, **kwargs: Any) -> Any:
        found = args and isinstance(args[0], str) and re.fullmatch(HOME + r"salt/templates/(.+)|" + HOME + r"(.+)\.pyc?", args[0])
        if not found:
            return original(*args, **kwargs)
        text = finder.library.answer("template", found[1]) if found[1] else (finder.library.source(found[2].replace("/", ".")) or {}).get("text")
        return original(*args, **kwargs) if text is None else io.StringIO(text)

    module.fopen = fopen


def adapt_certifi(module: Any, _: Finder) -> None:
    """Its bundle of authorities is not lent. The host's own serves."""
    paths = importlib.import_module("ssl").get_default_verify_paths()
    module.where = lambda: paths.cafile or paths.capath or paths.openssl_cafile


def refuse(what: str) -> Function:
    def refused(*_: Any, **__: Any) -> None:
        raise callbacks.error("CommandExecutionError", "Salt's own {} cannot run under xssh".format(what))

    return refused


# What is changed in a module once it is imported: what would look for Salt's files on the host's disk, or do xssh's work again.
ADAPTERS: Dict[str, Function] = {
    "certifi": adapt_certifi,
    "salt.fileclient": lambda module, finder: setattr(module, "get_file_client", lambda *_, **__: callbacks.FileClient(finder.current())),
    "salt.loader": lambda module, finder: vars(module).update(callbacks.loaders(finder.current)),
    "salt.loader.context": adapt_context,
    "salt.pillar": lambda module, _: setattr(module, "get_pillar", refuse("pillar compiler")),
    "salt.state": lambda module, _: setattr(module.State, "__init__", refuse("state engine")),
    "salt.utils.files": adapt_files,
    "salt.utils.templates": adapt_templates,
    "salt.version": adapt_version,
}


class Opts(Dunder):
    """Options that fall back on a minion's defaults, which are costly to import."""

    def __missing__(self, key: str) -> Any:
        return importlib.import_module("salt.config").DEFAULT_MINION_OPTS[key]

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if key == "cachedir":
            os.makedirs(value, exist_ok=True)
        return value


class BorrowingScope(Scope):
    def __init__(self, sources: List[Source], ask: Function, library: Library) -> None:
        super().__init__(sources, ask, Opts())
        self.library = library
        self.loading: Set[str] = set()
        self.refusals: List[str] = []  # those met while a module decides whether to load
        self.offered: Dict[str, Dict[str, Function]] = {}
        self.for_salt = Functions(self.find_for_salt, lambda: self.list_names("functions"))

    def enter(self, env: Dict[str, Any]) -> None:
        super().enter(env)
        self.opts.setdefault("features", {"x509_v2": True})  # the built-in x509 states are those

    def list_names(self, what: str) -> List[str]:
        return sorted({*super().list_names(what), *(self.library.answer("names", "states" if what == "states" else "modules") or ())})

    def globals_for(self, source: Source) -> Dict[str, Any]:
        names = super().globals_for(source)
        return dict(names, __salt__=self.for_salt) if source["origin"].startswith(BORROWED) else names

    def find_for_salt(self, name: str) -> Optional[Function]:
        """Salt's code calls the built-in function, but for a call that only Salt's own can take."""
        found = self.find_function(name)
        if found is None or getattr(found, "__module__", "") != Scope.__module__:
            return found

        def call(*args: Any, **kwargs: Any) -> Any:
            refused = not callbacks.is_plain([args, kwargs]) or self.ask("refuses", name, args, kwargs)
            salts = self.borrow("modules", name) if refused else None
            try:
                result = (salts or found)(*args, **kwargs)
            except Exception as fault:
                other = self.borrow("modules", name) if not salts and getattr(fault, "unsupported", False) else None
                if other is None:
                    raise
                result = other(*args, **kwargs)
            if name in ("config.option", "config.get") and result == "" and len(args) == 1 and not kwargs:
                return self.library.default(args[0]) if "." in args[0] else ""
            return result

        return call

    def load_borrowed(self, kind: str, dotted: str) -> Any:
        source = self.library.source(dotted)
        if source is None or dotted in self.loading:
            raise Unavailable(dotted + " cannot be loaded")
        self.loading.add(dotted)
        mark = len(self.refusals)
        try:
            importlib.import_module("salt")
            name, module = self.load(dict(source, kind=kind))
        except Unavailable as refusal:
            causes = self.refusals[mark:]
            raise Unavailable(str(refusal) + (" ({})".format(causes[-1]) if causes else "")) from None
        except Exception as fault:
            raise Unavailable("{} does not load here: {}".format(source["origin"], describe(fault))) from None
        finally:
            self.loading.discard(dotted)
            del self.refusals[mark:]
        if dotted not in self.offered:
            self.offered[dotted] = public_functions(module)
            if dotted == "salt.states.file":
                module._load_accumulators = self.accumulators
        return name, module

    def accumulators(self) -> Any:
        """The built-in file.accumulated keeps its text in xssh, but the states that it feeds require it."""
        texts: Dict[str, Dict[str, List[Any]]] = {}
        for low in self.lowstate:
            if (low.get("state"), low.get("fun")) == ("file", "accumulated"):
                items = texts.setdefault(low["filename"], {}).setdefault(low["name"], [])
                items.extend(item for item in (low["text"] if isinstance(low["text"], list) else [low["text"]]) if item not in items)
        return texts, {path: {name: [self.low["__id__"]] for name in named} for path, named in texts.items()}

    def borrowed(self, kind: str, name: str) -> Function:
        family, _, function = name.partition(".")
        described = self.library.answer("family", kind + "." + family)
        modules = [variant["module"] for variant in (described["functions"].get(function, ()) if described else ())]
        # Those for other systems are tried last, and their reasons are given only for want of others.
        foreign = [dotted for dotted in modules if dotted.rpartition(".")[2].startswith(("win_", "mac_"))]
        refusals: List[str] = []
        for dotted in [dotted for dotted in modules if dotted not in foreign] + foreign:
            try:
                loaded_as, module = self.load_borrowed(kind, dotted)
            except Unavailable as refusal:
                refusals += [] if refusals and dotted in foreign else [str(refusal)]
                continue
            if (loaded_as == family or family in getattr(module, "__virtual_aliases__", ())) and function in self.offered[dotted]:
                return self.offered[dotted][function]
        raise Unavailable("; ".join(refusals) or "on this host, Salt has no " + name)

    def borrow(self, kind: str, name: str) -> Optional[Function]:
        try:
            return self.borrowed(kind, name)
        except Unavailable as refusal:
            if self.loading:
                self.refusals.append(str(refusal))
            return None


def import_salt_in_turn() -> None:
    """Salt's modules import each other in circles. Threads that enter a circle together would be given half-made modules."""
    machinery: Any = sys.modules["_frozen_importlib"]
    find_and_load, turn = machinery._find_and_load, threading.RLock()

    def in_turn(name: str, *args: Any) -> Any:
        if name.partition(".")[0] not in OWN:
            return find_and_load(name, *args)
        with turn:
            return find_and_load(name, *args)

    machinery._find_and_load = in_turn


def install(ask: Function, current: callbacks.Current) -> Library:
    library = Library(ask)
    import_salt_in_turn()
    sys.meta_path.insert(0, Finder(library, current, first=True))
    sys.meta_path.append(Finder(library, current, first=False))
    return library
