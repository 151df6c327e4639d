"""The stand-ins for functions of salt.utils that need nothing from xssh."""

import contextlib
import copy
import fcntl
import functools
import importlib
import inspect
import ipaddress
import os
import re
import shutil
import socket
import sys
import tempfile
import types
from collections.abc import Mapping
from typing import IO, Any, Callable, Dict, Iterator, List, Optional, Set

from xssh_callbacks import error

Function = Callable[..., Any]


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


def platform_checks() -> Dict[str, Any]:
    def check(name: str) -> Callable[[], bool]:
        return lambda: sys.platform.startswith("win32" if name == "windows" else name)

    names = "aix darwin freebsd junos linux netbsd openbsd proxy smartos sunos windows".split()
    return {"is_" + name: check(name) for name in names}


@contextlib.contextmanager
def flopen(path: str, mode: str = "r", *args: Any, **kwargs: Any) -> Iterator[IO[Any]]:
    with fopen(path, mode, *args, **kwargs) as file:
        fcntl.flock(file, fcntl.LOCK_EX if set(mode) & set("wa+") else fcntl.LOCK_SH)
        yield file


@contextlib.contextmanager
def atomic_open(filename: str, mode: str = "w") -> Iterator[IO[Any]]:
    descriptor, temporary = tempfile.mkstemp(prefix=".xssh-", dir=os.path.dirname(filename) or ".")
    try:
        with fopen(descriptor, mode) as file:  # type: ignore[arg-type]
            yield file
        if os.path.isfile(filename):
            old = os.stat(filename)
            os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, old.st_mode)
        os.replace(temporary, filename)
    finally:
        safe_rm(temporary)


@contextlib.contextmanager
def set_umask(mask: Optional[int]) -> Iterator[None]:
    before = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)


def copyfile(source: str, dest: str, backup_mode: str = "", cachedir: str = "") -> None:
    if backup_mode:
        raise error("SaltInvocationError", "xssh's copyfile keeps no backup")
    with open(source, "rb") as old, atomic_open(dest, "wb") as new:
        shutil.copyfileobj(old, new)


def safe_rm(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def normalize_mode(mode: Any) -> Optional[str]:
    return None if mode is None else str(mode).strip("\"'").replace("0o", "0").lstrip("0").zfill(4)


def to_num(text: Any) -> Any:
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return text


def repack_dictlist(items: Any) -> Dict[Any, Any]:
    if isinstance(items, Mapping):
        return dict(items)
    maps = [item if isinstance(item, Mapping) else {item: None} for item in items]
    return {} if any(len(item) != 1 for item in maps) else {key: value for item in maps for key, value in item.items()}


def compare_lists(old: Any = (), new: Any = ()) -> Dict[str, List[Any]]:
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def set_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    *parents, last = keys.split(delimiter)
    inner = in_dict
    for key in parents:
        if not isinstance(inner.get(key), dict):
            inner[key] = {}
        inner = inner[key]
    inner[last] = value
    return in_dict


def invalid_kwargs(unknown: Any, raise_exc: bool = True) -> str:
    message = "these keyword arguments are not valid: " + ", ".join(map(str, unknown))
    if raise_exc:
        raise error("SaltInvocationError", message)
    return message


def split_input(value: Any, mapper: Function = lambda item: item) -> List[Any]:
    return [mapper(item) for item in (value if isinstance(value, list) else map(str.strip, str(value).split(",")))]


def get_function_argspec(function: Function) -> Any:
    spec = inspect.getfullargspec(inspect.unwrap(function))
    return types.SimpleNamespace(args=spec.args, varargs=spec.varargs, keywords=spec.varkw, defaults=spec.defaults)


def rebuilt(function: Any, names: Optional[Dict[str, Any]] = None, name: Optional[str] = None) -> Function:
    """Return a copy of a function, with other globals or another name."""
    if names is not None:
        for key, value in function.__globals__.items():
            names.setdefault(key, value)
    made = types.FunctionType(function.__code__, names or function.__globals__, name, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


@functools.total_ordering
class LooseVersion:
    def __init__(self, vstring: Any) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[a-z]+|[^\da-z.]+", self.vstring)]
        self.key = [(isinstance(part, str), part) for part in self.version]

    def __eq__(self, other: Any) -> bool:
        return self.key == LooseVersion(other).key

    def __lt__(self, other: Any) -> bool:
        return self.key < LooseVersion(other).key

    def __str__(self) -> str:
        return self.vstring


def version_cmp(pkg1: Any, pkg2: Any, ignore_epoch: bool = False) -> int:
    a, b = (LooseVersion(str(version).split(":", 1)[-1] if ignore_epoch else version) for version in (pkg1, pkg2))
    return (a > b) - (a < b)


def compare_versions(ver1: Any = "", oper: str = "==", ver2: Any = "", cmp_func: Optional[Function] = None, ignore_epoch: bool = False) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return bool({"<": order < 0, "<=": order <= 0, "==": order == 0, "!=": order != 0, ">=": order >= 0, ">": order > 0}.get(oper))


def hashing() -> Dict[str, Function]:
    def digest(form: str) -> Function:
        return lambda instr: importlib.import_module("hashlib").new(form, to_bytes(instr)).hexdigest()

    def get_hash(path: str, form: str = "sha256", chunk_size: int = 65536) -> Any:
        state = importlib.import_module("hashlib").new(form)
        with open(path, "rb") as file:
            for chunk in iter(lambda: file.read(chunk_size), b""):
                state.update(chunk)
        return state.hexdigest()

    return {"get_hash": get_hash, **{form + "_digest": digest(form) for form in ("md5", "sha1", "sha256", "sha512")}}


def parses(parse: Function) -> Callable[[Any], bool]:
    def check(text: Any) -> bool:
        try:
            return parse(text) is not None
        except ValueError:
            return False

    return check


def in_subnet(cidr: str, addr: Any) -> bool:
    network = ipaddress.ip_network(cidr)
    return any(ipaddress.ip_address(one) in network for one in ([addr] if isinstance(addr, str) else addr))


def host_to_ips(host: str) -> Optional[List[Any]]:
    try:
        return [found[4][0] for found in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)] or None
    except OSError:
        return None


class DictDiffer:
    def __init__(self, current_dict: Any, past_dict: Any) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> Set[Any]:
        return set(self.current_dict) - set(self.past_dict)

    def removed(self) -> Set[Any]:
        return set(self.past_dict) - set(self.current_dict)

    def changed(self) -> Set[Any]:
        return {key for key, value in self.current_dict.items() if self.past_dict.get(key, value) != value}

    def unchanged(self) -> Set[Any]:
        return set(self.current_dict) - self.added() - self.changed()


def deep_diff(old: Any, new: Any) -> Dict[str, Any]:
    def unlike(mine: Any, other: Any) -> Dict[Any, Any]:
        differing = {key: value for key, value in mine.items() if key not in other or other[key] != value}
        return {k: unlike(v, other[k]) if isinstance(v, Mapping) and isinstance(other.get(k), Mapping) else v for k, v in differing.items()}

    return {side: found for side, found in (("old", unlike(old, new)), ("new", unlike(new, old))) if found}
