"""Runs a Salt tree's custom Python, and what is borrowed from Salt, for xssh."""

import copy
import functools
import importlib
import inspect
import io
import logging
import os
import sys
import threading
from typing import Any, Callable, Dict, List

import xssh_callbacks as callbacks
from xssh_channel import Channel, Message
from xssh_imports import TreeFinder
from xssh_loader import Function, Scope, Source, Unavailable, describe, execute, public_functions


class Host:
    def __init__(self, sources: List[Source], borrows: bool) -> None:
        self.sources, self.borrows = sources, borrows
        self.channel = Channel()
        self.current = threading.local()
        self.active: Dict[int, Scope] = {}  # by request
        self.lock, self.rendering = threading.Lock(), threading.Lock()
        self.new_scope: Callable[[], Scope] = functools.partial(Scope, sources, self.ask)
        sys.meta_path.append(TreeFinder(sources))
        # xssh sends only the one of these that is needed.
        if borrows:
            from xssh_borrow import BorrowingScope, install

            self.new_scope = functools.partial(BorrowingScope, sources, self.ask, install(self.ask, self.scope))
        else:
            from xssh_standins import install_standins

            install_standins(self.ask, self.scope)
        self.kept = self.new_scope()

    def request_id(self) -> int:
        """A thread that a module has started belongs to no request. It may ask in another's name if there is only one host."""
        if hasattr(self.current, "id"):
            return int(self.current.id)
        with self.lock:
            if len(set(self.active.values())) == 1:
                return max(self.active)
        raise ImportError("a thread that a module starts cannot ask xssh for anything while other calls run")

    def scope(self) -> Scope:
        return self.active[self.request_id()]

    def ask(self, what: str, *args: Any) -> Any:
        answer = self.channel.ask({"id": self.request_id(), "what": what, "args": args})
        if "error" in answer:
            fault = callbacks.error("CommandExecutionError", answer["error"])
            vars(fault)["unsupported"] = answer["unsupported"]
            raise fault
        return answer["result"]

    def explain(self, fault: BaseException) -> str:
        text = describe(fault)
        if not self.borrows and isinstance(fault, (ImportError, AttributeError)) and "'salt" in str(fault):
            text += " (xssh stands in for only a part of the salt package; set salt_python to borrow the rest from an installed Salt)"
        return text

    def enter(self, request: Message) -> Scope:
        """A call that a module makes shares its scope. One that only overlaps, as a parallel state does, must not."""
        with self.lock:
            scope = self.active.get(request["within"]) if request["keep"] else None
            if scope is None:
                free = request["keep"] and self.kept not in self.active.values()
                scope = self.kept if free else self.new_scope()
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
            self.channel.send(dict(reply, error=self.explain(fault)))

    def do_list(self, scope: Scope, request: Message) -> List[str]:
        try:
            names = list(scope.functions(request["kind"], request["family"]))
        except Unavailable:
            names = []
        if request["function"] and request["function"] not in names and scope.borrow(request["kind"], "{family}.{function}".format(**request)):
            names.append(request["function"])
        return names

    def find(self, scope: Scope, request: Message, name: str) -> Function:
        if request["borrowed"]:
            return scope.borrowed(request["kind"], request["family"] + "." + name)
        function = scope.functions(request["kind"], request["family"]).get(name)
        if function is None:
            raise Unavailable("the module {} has no function {}".format(request["family"], name))
        return function

    def prepare(self, scope: Scope, request: Message) -> None:
        """Call a state module's mod_init before each of its states, until it returns true."""
        prepared = scope.names["__context__"].setdefault("xssh.prepared", set())
        try:
            if request["family"] not in prepared and self.find(scope, request, "mod_init")(dict(scope.low)):
                prepared.add(request["family"])
        except Unavailable:
            pass

    def do_call(self, scope: Scope, request: Message) -> Any:
        function = self.find(scope, request, request["function"])
        kwargs = request["kwargs"]
        if request["kind"] == "tops":
            kwargs = {"opts": scope.opts, "grains": scope.grains}
        if request["kind"] == "states" and scope.low and request["within"] is None:
            self.prepare(scope, request)
            low = {**scope.low, **kwargs}
            if request["borrowed"]:
                # Salt keeps the engine's arguments out of **kwargs, which its states hand on.
                low = {key: value for key, value in low.items() if key in inspect.signature(function).parameters}
            kwargs = state_arguments(function, kwargs, low, lenient=request["function"] == "mod_watch")
        if request["kind"] == "renderers":
            # Salt's pyobjects gathers states in a global, where two hosts' would mix, and a failed render's would stay.
            alone = request["borrowed"] and request["family"] == "pyobjects"
            with self.rendering if alone else threading.Lock():
                if alone:
                    sys.modules["salt.utils.pyobjects"].Registry.empty()
                return run_renderer(function, request["args"], dict(kwargs, renderers=callbacks.renderers(scope)))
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
            except Exception as fault:
                logging.warning("a custom grain module gives no grains: %s", self.explain(fault))
                continue
            for name, function in sorted(public_functions(module).items()):
                if getattr(function, "__module__", None) != module.__name__:
                    continue
                wanted = inspect.signature(function).parameters
                offered = {"grains": {**scope.grains, **grains}, "proxy": None}
                try:
                    found = function(**{key: value for key, value in offered.items() if key in wanted})
                except Exception as fault:
                    logging.warning("the custom grain function %s.%s gives no grains: %s", source["name"], name, self.explain(fault))
                    continue
                grains.update(found if isinstance(found, dict) else {})
        return grains

    def do_render(self, scope: Scope, request: Message) -> Any:
        plain = {name: scope.names["__{}__".format(name)] for name in ("salt", "grains", "pillar", "opts")}
        module = execute(request["source"], {**scope.names, **plain, **request["kwargs"]})
        if not hasattr(module, "run"):
            raise Unavailable("{origin} has no function run".format(**request["source"]))
        return module.run()


def run_renderer(render: Function, args: List[Any], kwargs: Message) -> Any:
    """Between renderers, text is a stream."""
    result = render(io.StringIO(args[0]) if isinstance(args[0], str) else args[0], *args[1:], **kwargs)
    if hasattr(result, "read"):
        result.seek(0)
        return result.read()
    return result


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


class LogForwarder(logging.Handler):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = record.getMessage()
        except (TypeError, ValueError):
            text = str(record.msg)
        message = {"what": "log", "args": [record.levelno, text]}
        self.host.channel.send(dict(message, id=getattr(self.host.current, "id", 0)))


def main(sources: List[Source], borrows: bool) -> None:
    host = Host(sources, borrows)
    for level in ("trace", "garbage", "profile"):
        setattr(logging.Logger, level, logging.Logger.debug)
    logging.basicConfig(level=logging.DEBUG, handlers=[LogForwarder(host)])
    host.channel.serve(host.handle)
    os._exit(0)  # a module's own threads must not keep the process alive
