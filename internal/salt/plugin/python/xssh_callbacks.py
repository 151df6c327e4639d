"""The parts of Salt that xssh is: its loader, its file client and its Jinja. They are the same with Salt or without."""

import io
import sys
from typing import Any, Callable, Dict, Optional

from xssh_channel import pack
from xssh_loader import Function, Functions, Grains, Scope

Current = Callable[[], Scope]  # returns the scope of the request under way


def error(name: str, message: str) -> Exception:
    """Return one of salt.exceptions. If nothing has imported that, nothing can be waiting to catch it."""
    kind = getattr(sys.modules.get("salt.exceptions"), name, None) or type(name, (Exception,), {})
    made: Exception = kind(message)
    return made


def is_plain(value: Any) -> bool:
    try:
        pack(value)
    except TypeError:
        return False
    return True


def template_request(scope: Scope, text: Any, context: Dict[str, Any]) -> Dict[str, Any]:
    """xssh supplies salt, grains, pillar and opts itself, unless the caller has others."""
    own = {name: scope.names["__{}__".format(name)] for name in ("grains", "pillar", "opts")}
    names = {key: value for key, value in context.items() if key != "salt" and (key not in own or value is not own[key])}
    source = str(context.get("source", ""))
    path = source[len("salt://") :].partition("?")[0] if source.startswith("salt://") else ""
    return {
        "input": text,
        "vars": {key: value for key, value in names.items() if is_plain(value)},
        "saltenv": context.get("saltenv") or scope.names["__env__"],
        "sls": context.get("sls") or "",
        "path": path,
    }


def render_text(scope: Scope, engine: str, text: str, context: Dict[str, Any]) -> Any:
    try:
        return scope.ask("render", engine, dict(template_request(scope, text, context), template=True))
    except Exception as fault:
        raise error("SaltRenderError", str(fault)) from None


def renderers(scope: Scope) -> Functions:
    def find(name: str) -> Optional[Function]:
        def render(data: Any, saltenv: str = "base", sls: str = "", argline: str = "", context: Any = None, **kwargs: Any) -> Any:
            names = {key: value for key, value in kwargs.items() if key not in ("renderers", "tmplpath")}
            names.update(context or {}, saltenv=saltenv, sls=sls)
            request = template_request(scope, data.read() if hasattr(data, "read") else data, names)
            result = scope.ask("render", name, dict(request, args=argline))
            return io.StringIO(result) if name == "jinja" else result

        return render

    return Functions(find, list)


def matchers(scope: Scope, opts: Dict[str, Any]) -> Dict[str, Function]:
    if not isinstance(opts.get("grains", scope.grains), Grains):
        raise error("LoaderError", "xssh's matchers take no grains but __grains__")

    def by_id(kind: str) -> Function:
        return lambda tgt, minion_id=None: scope.ask("call_builtin", "match." + kind, [tgt, minion_id or opts.get("id")], {})

    def by_data(kind: str) -> Function:
        return lambda *args, **kwargs: scope.ask("call_builtin", "match." + kind, args, kwargs)

    found = {kind: by_id(kind) for kind in ("compound", "glob", "list", "pcre")}
    found.update({kind: by_data(kind) for kind in ("grain", "grain_pcre", "ipcidr", "pillar", "pillar_pcre")})
    return {kind + "_match.match": function for kind, function in found.items()}


def loaders(current: Current) -> Dict[str, Any]:
    """Return the functions of salt.loader."""

    def giving(dunder: str) -> Function:
        return lambda *_, **__: current().names[dunder]

    return {
        "grains": giving("__grains__"),
        "matchers": lambda opts, **_: matchers(current(), opts),
        "minion_mods": giving("__salt__"),
        "render": lambda *_, **__: renderers(current()),
        "serializers": giving("__serializers__"),
        "states": giving("__states__"),
        "utils": giving("__utils__"),
    }


class FileClient:
    """What salt.fileclient.get_file_client returns. Its methods are xssh's cp functions."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.opts = scope, scope.opts

    def __enter__(self) -> "FileClient":
        return self

    def __exit__(self, *_: Any) -> None:
        pass

    def destroy(self) -> None:
        pass

    def get_file(self, path: str, dest: str = "", makedirs: bool = False, saltenv: str = "base", gzip: Any = None) -> Any:
        if not dest:
            return self.cache_file(path, saltenv)
        return self.scope.ask("call_builtin", "cp.get_file", [path, dest], {"makedirs": makedirs, "saltenv": saltenv})

    def __getattr__(self, method: str) -> Function:
        others = {"file_list": "list_master", "dir_list": "list_master_dirs", "symlink_list": "list_master_symlinks"}
        name = "cp." + others.get(method, method)
        if not self.scope.ask("has_builtin", name):
            raise AttributeError("xssh's file client has no method " + method)
        return lambda *args, **kwargs: self.scope.ask("call_builtin", name, args, kwargs)
