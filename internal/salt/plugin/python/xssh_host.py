"""Runs a Salt tree's custom Python for xssh."""

import copy
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import logging
import os
import sys
import threading
import traceback
import types
from typing import Any, Dict, List, Optional

import xssh_standins as standins
from xssh_channel import Channel, Message
from xssh_loader import Scope, Source, Unavailable, compiled, execute, public_functions


class Host:
    def __init__(self, sources: List[Source]) -> None:
        self.sources = sources
        self.channel = Channel()
        self.current = threading.local()
        self.kept = Scope(sources, self.ask)
        self.active: Dict[int, Scope] = {}  # by request
        self.lock = threading.Lock()

    def ask(self, what: str, *args: Any) -> Any:
        answer = self.channel.ask({"id": self.current.id, "what": what, "args": args})
        if "error" in answer:
            raise standins.EXCEPTIONS["CommandExecutionError"](answer["error"])
        return answer["result"]

    def enter(self, request: Message) -> Scope:
        """A call that a module makes shares its scope. One that only overlaps, as a parallel state does, must not."""
        with self.lock:
            scope = self.active.get(request["within"]) if request["keep"] else None
            if scope is None:
                free = request["keep"] and self.kept not in self.active.values()
                scope = self.kept if free else Scope(self.sources, self.ask)
                scope.enter(request["env"])
            self.active[request["id"]] = scope
            return scope

    def handle(self, request: Message) -> None:
        self.current.id = request["id"]
        scope = self.enter(request)
        reply: Message = {"id": request["id"]}
        try:
            try:
                importlib.invalidate_caches()
                result = getattr(self, "do_" + request["do"])(scope, request)
            finally:
                failed = bool(scope.names["__context__"].pop("retcode", 0))
                with self.lock:
                    del self.active[request["id"]]
            self.channel.send(dict(reply, result=result, failed=failed))
        except Unavailable as refusal:
            self.channel.send(dict(reply, error=str(refusal), unavailable=True))
        except BaseException as fault:  # even sys.exit must fail only this call
            self.channel.send(dict(reply, error=describe(fault)))

    def do_list(self, scope: Scope, request: Message) -> List[str]:
        return list(scope.functions(request["kind"], request["family"]))

    def do_call(self, scope: Scope, request: Message) -> Any:
        function = scope.functions(request["kind"], request["family"]).get(request["function"])
        if function is None:
            raise Unavailable("the module {family} has no function {function}".format(**request))
        kwargs = request["kwargs"]
        if request["kind"] == "tops":
            kwargs = {"opts": scope.opts, "grains": scope.grains}
        if request["kind"] == "states" and scope.low and request["within"] is None:
            kwargs = state_arguments(function, kwargs, scope.low, lenient=request["function"] == "mod_watch")
        if request["kind"] == "pillar":
            return with_edits(function, request["args"], kwargs)
        return function(*request["args"], **kwargs)

    def do_grains(self, scope: Scope, request: Message) -> Dict[str, Any]:
        grains: Dict[str, Any] = {}
        for source in (s for s in self.sources if s["kind"] == "grains"):
            try:
                _, module = scope.load(source)
            except Unavailable:
                continue
            for _, function in sorted(public_functions(module).items()):
                if getattr(function, "__module__", None) != module.__name__:
                    continue
                wanted = inspect.signature(function).parameters
                offered = {"grains": {**scope.grains, **grains}, "proxy": None}
                found = function(**{name: value for name, value in offered.items() if name in wanted})
                grains.update(found if isinstance(found, dict) else {})
        return grains

    def do_render(self, scope: Scope, request: Message) -> Any:
        plain = {name: scope.names["__{}__".format(name)] for name in ("salt", "grains", "pillar", "opts")}
        module = execute(request["source"], {**scope.names, **plain, **request["kwargs"]})
        if not hasattr(module, "run"):
            raise Unavailable("{origin} has no function run".format(**request["source"]))
        return module.run()


def with_edits(ext_pillar: Any, args: List[Any], kwargs: Message) -> Message:
    """Run an external pillar, and also report what it did to the pillar that it was handed."""
    pillar = args[1]
    before = copy.deepcopy(pillar)
    returned = ext_pillar(*args, **kwargs)
    edited = {key: value for key, value in pillar.items() if key not in before or before[key] != value}
    return {"returned": returned, "edited": edited, "removed": [key for key in before if key not in pillar]}


def state_arguments(function: Any, own: Message, low: Message, lenient: bool) -> Message:
    """Add what the function asks for of the rest of its declaration, such as __id__ or runas."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return {**low, **own}
    return {key: value for key, value in {**low, **own}.items() if key in parameters or key in own and not lenient}


def describe(fault: BaseException) -> str:
    """Name the line of the tree's own code that a fault came from."""
    if isinstance(fault, SyntaxError):
        return "{}:{}: SyntaxError: {}".format(fault.filename, fault.lineno, fault.msg)
    frames = [f for f in traceback.extract_tb(fault.__traceback__) if not f.filename.startswith(("<", sys.base_prefix + "/lib"))]
    place = "{}:{}: ".format(frames[-1].filename, frames[-1].lineno) if frames else ""
    text = "{}{}: {}".format(place, type(fault).__name__, fault)
    if isinstance(fault, (ImportError, AttributeError)) and "'salt" in str(fault):
        text += " (xssh stands in for only a part of the salt package)"
    return text


class UtilsFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets modules import what is in _utils, as Salt does by its search path."""

    def __init__(self, sources: List[Source]) -> None:
        self.utils = {source["name"]: source for source in reversed(sources) if source["kind"] == "utils"}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        return importlib.util.spec_from_loader(name, self) if name in self.utils else None

    def exec_module(self, module: types.ModuleType) -> None:
        source = self.utils[module.__name__]
        exec(compiled(source["origin"], source["text"]), vars(module))


class LogForwarder(logging.Handler):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host

    def emit(self, record: logging.LogRecord) -> None:
        message = {"what": "log", "args": [record.levelno, record.getMessage()]}
        self.host.channel.send(dict(message, id=getattr(self.host.current, "id", 0)))


def main(sources: List[Source]) -> None:
    host = Host(sources)
    standins.install(host.ask)
    sys.meta_path.extend([UtilsFinder(sources), standins.BuiltinFinder(host.ask)])
    for level in ("trace", "garbage", "profile"):
        setattr(logging.Logger, level, logging.Logger.debug)
    logging.basicConfig(level=logging.DEBUG, handlers=[LogForwarder(host)])
    host.channel.serve(host.handle)
    os._exit(0)  # a module's own threads must not keep the process alive
