"""Small stand-ins for the parts of the salt package that custom modules most often import."""

import collections
import copy
import functools
import importlib
import importlib.abc
import importlib.machinery
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import types
from collections.abc import Mapping
from typing import IO, Any, Callable, Dict, List, Optional

from xssh_loader import Grains, execution_functions

Function = Callable[..., Any]


class SaltException(Exception):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        super().__init__(message if not info else "{}: {}".format(message, info))
        self.message = self.strerror = self.error = str(message)
        self.info = info


EXCEPTIONS: Dict[str, Any] = {
    name: type(name, (SaltException,), {})
    for name in """ArgumentValueError AuthenticationError CommandExecutionError CommandNotFoundError FileLockError
    LoaderError MinionError NotImplemented SaltCacheError SaltClientError SaltConfigurationError SaltInvocationError
    SaltRenderError SaltRunnerError SaltSystemExit TemplateError TimeoutError""".split()
}


def fopen(path: str, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    if "b" not in mode:
        kwargs.setdefault("encoding", "utf-8")
    return open(path, mode, *args, **kwargs)


def mkstemp(*args: Any, **kwargs: Any) -> str:
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    os.close(descriptor)
    return str(path)


def which(name: str) -> Optional[str]:
    return shutil.which(name, path=os.environ.get("PATH", "") + ":/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/bin")


def which_bin(names: List[str]) -> Optional[str]:
    return next(filter(None, map(which, names)), None)


def to_str(value: Any, encoding: Optional[str] = None, errors: str = "strict", **_: Any) -> str:
    return value.decode(encoding or "utf-8", errors) if isinstance(value, (bytes, bytearray)) else str(value)


def to_bytes(value: Any, encoding: Optional[str] = None, errors: str = "strict") -> bytes:
    return value.encode(encoding or "utf-8", errors) if isinstance(value, str) else bytes(value)


def decode(value: Any, *_: Any, **__: Any) -> Any:
    if isinstance(value, Mapping):
        return {decode(key): decode(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [decode(item) for item in value]
    return to_str(value) if isinstance(value, bytes) else value


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def compare_dicts(old: Any = None, new: Any = None) -> Dict[Any, Any]:
    old, new = old or {}, new or {}
    changed = (key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    for key, value in upd.items():
        before = dest.get(key) if recursive_update else None
        if isinstance(before, Mapping) and isinstance(value, Mapping):
            value = update(before, value, merge_lists=merge_lists)
        elif merge_lists and isinstance(before, list) and isinstance(value, list):
            value = copy.deepcopy(before) + [item for item in value if item not in before]
        dest[key] = value
    return dest


def disable_unless(condition: bool) -> Function:
    return lambda function: function if condition else None


def importable(name: Any) -> bool:
    if not isinstance(name, str):
        return bool(name)
    try:
        return bool(importlib.import_module(name))
    except ImportError:
        return False


def depends(*needs: Any, fallback_function: Optional[Function] = None) -> Function:
    return lambda function: function if all(map(importable, needs)) else fallback_function


def loose_version(text: Any) -> List[Any]:
    return [(1, int(part)) if part.isdigit() else (0, part) for part in re.findall(r"\d+|[a-z]+", str(text))]


def platform_checks() -> Dict[str, Any]:
    def check(name: str) -> Callable[[], bool]:
        return lambda: sys.platform.startswith("win32" if name == "windows" else name)

    names = "aix darwin freebsd junos linux netbsd openbsd proxy smartos sunos windows".split()
    return {"is_" + name: check(name) for name in names}


class Builtins(types.ModuleType):
    """A module of salt.modules: xssh's own functions, even where the tree replaces them."""

    def __init__(self, name: str, ask: Function) -> None:
        super().__init__(name)
        self._ask = ask

    def __getattr__(self, attribute: str) -> Function:
        family = self.__name__.rpartition(".")[2]
        function = re.sub(r"^_(\w+)_quiet$|^(\w+[a-z])_$", lambda found: found[1] or found[2], attribute)
        name = "{}.{}".format(FAMILIES.get(family, family), function)
        if function.startswith("_") or not self._ask("has_builtin", name):
            raise AttributeError("module {!r} has no attribute {!r}".format(self.__name__, attribute))
        return lambda *args, **kwargs: self._ask("call_builtin", name, args, kwargs)


# The modules whose file is not named as their functions are.
FAMILIES = {"cmdmod": "cmd", "groupadd": "group", "logmod": "log", "mod_random": "random", "useradd": "user"}


class BuiltinFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, ask: Function) -> None:
        self.ask = ask

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        return importlib.machinery.ModuleSpec(name, self) if name.rpartition(".")[0] == "salt.modules" else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return Builtins(spec.name, self.ask)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


def loaders(ask: Function) -> Dict[str, Any]:
    def matchers(opts: Dict[str, Any], **_: Any) -> Dict[str, Function]:
        if not isinstance(opts.get("grains", Grains(ask)), Grains):
            raise EXCEPTIONS["LoaderError"]("xssh's matchers take no grains but __grains__")

        def by_id(kind: str) -> Function:
            return lambda tgt, minion_id=None: ask("call_builtin", "match." + kind, [tgt, minion_id or opts.get("id")], {})

        def by_data(kind: str) -> Function:
            return lambda *args, **kwargs: ask("call_builtin", "match." + kind, args, kwargs)

        found = {kind: by_id(kind) for kind in ("compound", "glob", "list", "pcre")}
        found.update({kind: by_data(kind) for kind in ("grain", "grain_pcre", "ipcidr", "pillar", "pillar_pcre")})
        return {kind + "_match.match": function for kind, function in found.items()}

    return {"matchers": matchers, "minion_mods": lambda *_, **__: execution_functions(ask)}


def contents(ask: Function) -> Dict[str, Dict[str, Any]]:
    """Return each stand-in module's names. What xssh already does right is left to it."""

    def yaml_load(stream: Any, **_: Any) -> Any:
        return ask("yaml_load", to_str(stream.read() if hasattr(stream, "read") else stream))

    def yaml_dump(value: Any, stream: Any = None, default_flow_style: Optional[bool] = None) -> Any:
        text = ask("yaml_dump", value, default_flow_style)
        return stream.write(text) if stream else text

    def traverse(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
        found = ask("traverse", data, key, delimiter)
        return found[0] if found else default

    def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
        return ask("call", "slsutil.merge", [obj_a, obj_b, strategy, renderer, merge_lists], {})

    def query(url: str, **kwargs: Any) -> Any:
        return ask("call", "http.query", [url], kwargs)

    return {
        "salt": {},
        "salt.exceptions": dict(EXCEPTIONS, SaltException=SaltException),
        "salt.loader": loaders(ask),
        "salt.modules": {},
        "salt.utils": {},
        "salt.utils.args": {
            "clean_kwargs": lambda **kwargs: {k: v for k, v in kwargs.items() if not k.startswith("__")},
            "shlex_split": lambda text, **kwargs: shlex.split(text, **kwargs) if isinstance(text, str) else text,
        },
        "salt.utils.data": {
            "compare_dicts": compare_dicts,
            "decode": decode,
            "is_true": is_true,
            "traverse_dict": traverse,
            "traverse_dict_and_list": traverse,
        },
        "salt.utils.decorators": {"depends": depends, "memoize": functools.lru_cache(maxsize=None)},
        "salt.utils.decorators.path": {
            "which": lambda name: disable_unless(bool(which(name))),
            "which_bin": lambda names: disable_unless(bool(which_bin(names))),
        },
        "salt.utils.dictupdate": {"merge": merge, "update": update},
        "salt.utils.files": {"fopen": fopen, "mkstemp": mkstemp},
        "salt.utils.http": {"query": query},
        "salt.utils.json": {"dump": json.dump, "dumps": json.dumps, "load": json.load, "loads": json.loads},
        "salt.utils.odict": {"OrderedDict": collections.OrderedDict},
        "salt.utils.path": {"join": os.path.join, "os_walk": os.walk, "which": which, "which_bin": which_bin},
        "salt.utils.platform": platform_checks(),
        "salt.utils.stringutils": {"to_bytes": to_bytes, "to_str": to_str, "to_unicode": to_str},
        "salt.utils.versions": {"LooseVersion": loose_version},
        "salt.utils.yaml": {
            "YAMLError": EXCEPTIONS["CommandExecutionError"],
            "dump": yaml_dump,
            "load": yaml_load,
            "safe_dump": yaml_dump,
            "safe_load": yaml_load,
        },
    }


def install(ask: Function) -> None:
    for name, names in contents(ask).items():
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update(names, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
