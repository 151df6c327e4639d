"""Small stand-ins for the parts of the salt package that custom modules most often import."""

import collections
import copy
import functools
import getpass
import importlib.abc
import importlib.machinery
import ipaddress
import json
import os
import re
import shlex
import sys
import types
from typing import Any, Dict, Optional

import xssh_callbacks as callbacks
import xssh_helpers as helpers
from xssh_errors import CommandExecutionError, exceptions
from xssh_loader import Function

Contents = Dict[str, Dict[str, Any]]  # each module's names

# Modules import these for a function or two that need a master. The rest of such a module works.
EMPTY = "client config crypt minion modules output payload pillar runner states utils utils.event utils.master utils.validate".split()

# The modules whose file is not named as their functions are.
FAMILIES = {
    "aptpkg": "pkg",
    "cmdmod": "cmd",
    "groupadd": "group",
    "logmod": "log",
    "mod_random": "random",
    "systemd_service": "service",
    "useradd": "user",
}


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
        return builtin(self._ask, name)


class BuiltinFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, ask: Function) -> None:
        self.ask = ask

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        return importlib.machinery.ModuleSpec(name, self) if name.rpartition(".")[0] == "salt.modules" else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return Builtins(spec.name, self.ask)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


class Version(types.ModuleType):
    """salt.version: the release of Salt that the grains name."""

    current: callbacks.Current

    def __getattr__(self, name: str) -> Any:
        if name == "__version__":
            return self.current().grains["saltversion"]
        if name == "__version_info__":
            return tuple(self.current().grains["saltversioninfo"])
        raise AttributeError("module 'salt.version' has no attribute {!r}".format(name))


def builtin(ask: Function, name: str) -> Function:
    return lambda *args, **kwargs: ask("call_builtin", name, args, kwargs)


def some(*names: str) -> Dict[str, Any]:
    return {name: getattr(helpers, name) for name in names}


def text_of(stream: Any) -> str:
    return helpers.to_str(stream.read() if hasattr(stream, "read") else stream)


def formats(ask: Function) -> Contents:
    def yaml_load(stream: Any, *_: Any, **__: Any) -> Any:
        return ask("yaml_load", text_of(stream))

    def yaml_dump(value: Any, stream: Any = None, default_flow_style: Optional[bool] = None) -> Any:
        text = ask("yaml_dump", value, default_flow_style)
        return stream.write(text) if stream else text

    errors = {name: type(name, (CommandExecutionError,), {}) for name in ("DeserializationError", "SerializationError")}

    def failing_as(kind: str, function: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except Exception as fault:
                raise errors[kind](fault) from None

        return call

    def serializer(serialize: Function, deserialize: Function) -> Dict[str, Any]:
        names = {"serialize": failing_as("SerializationError", serialize), "deserialize": failing_as("DeserializationError", deserialize)}
        return dict(errors, available=True, **names)

    def through_xssh(name: str) -> Dict[str, Any]:
        return serializer(
            lambda obj, **options: ask("call_builtin", "slsutil.serialize", [name, obj], options),
            lambda text, **options: ask("call_builtin", "slsutil.deserialize", [name, text_of(text)], options),
        )

    dumping = {"dump": yaml_dump, "safe_dump": yaml_dump}
    loading = {"load": yaml_load, "safe_load": yaml_load, "SaltYamlSafeLoader": None}
    return {
        "salt.serializers": errors,
        "salt.serializers.json": serializer(json.dumps, lambda text, **options: json.loads(text_of(text), **options)),
        **{"salt.serializers." + name: through_xssh(name) for name in ("yaml", "configparser", "keyvalue")},
        "salt.serializers.tomlmod": through_xssh("toml"),
        "salt.utils.json": {"dump": json.dump, "dumps": json.dumps, "load": json.load, "loads": json.loads},
        "salt.utils.yaml": {"YAMLError": CommandExecutionError, **dumping, **loading},
        "salt.utils.yamldumper": dumping,
        "salt.utils.yamlloader": loading,
    }


def templates(ask: Function, current: callbacks.Current) -> Contents:
    def read(path: str) -> str:
        with helpers.fopen(path) as file:
            return text_of(file)

    def engine(name: str) -> Function:
        def render(tmplsrc: Any, from_str: bool = False, to_str: bool = False, context: Any = None, tmplpath: Any = None, **names: Any) -> Any:
            text = read(os.path.join(tmplpath or "", tmplsrc)) if isinstance(tmplsrc, str) and not from_str else text_of(tmplsrc)
            output = callbacks.render_text(current(), name, text, {**names, **(context or {})})
            if to_str:
                return {"result": True, "data": output}
            path = helpers.mkstemp()
            with helpers.fopen(path, "w") as file:
                file.write(output)
            return {"result": True, "data": path}

        return render

    def compile_str(text: str, renderers: Any, default: str, blacklist: Any = None, whitelist: Any = None, **names: Any) -> Any:
        return ask("call_builtin", "slsutil.renderer", [], dict(names, string=text, default_renderer=default))

    def compile_file(template: str, *args: Any, input_data: str = "", **names: Any) -> Any:
        return compile_str(input_data if template == ":string:" else read(template), *args, **names)

    return {
        "salt.template": {"compile_template": compile_file, "compile_template_str": compile_str},
        "salt.utils.templates": {
            "JINJA": engine("jinja"),
            "TEMPLATE_REGISTRY": {name: engine(name) for name in ("jinja", "py")},
            "render_jinja_tmpl": lambda text, context, tmplpath=None: callbacks.render_text(current(), "jinja", text, context),
        },
    }


def network(ask: Function) -> Contents:
    def addresses(function: str) -> Function:
        return lambda interface=None, include_loopback=False: ask("call_builtin", function, [interface, include_loopback], {})

    def in_subnet(cidr: str, addr: Any = None) -> Any:
        return ask("call_builtin", "network.in_subnet", [cidr], {}) if addr is None else helpers.in_subnet(cidr, addr)

    same = "calc_net hw_addr interface interface_ip interfaces subnets subnets6".split()
    return {
        "salt._compat": {"ipaddress": ipaddress},
        "salt.utils.network": {
            **{name: builtin(ask, "network." + name) for name in same},
            "get_fqhostname": builtin(ask, "network.get_fqdn"),
            "host_to_ips": helpers.host_to_ips,
            "in_subnet": in_subnet,
            "ip_addrs": addresses("network.ip_addrs"),
            "ip_addrs6": addresses("network.ip_addrs6"),
            "is_ip": helpers.parses(ipaddress.ip_address),
            "is_ipv4": helpers.parses(ipaddress.IPv4Address),
            "is_ipv6": helpers.parses(ipaddress.IPv6Address),
            "is_subnet": helpers.parses(ipaddress.ip_network),
        },
        "salt.utils.validate.net": {
            "ip_addr": helpers.parses(ipaddress.ip_interface),
            "ipv4_addr": helpers.parses(ipaddress.IPv4Interface),
            "ipv6_addr": helpers.parses(ipaddress.IPv6Interface),
            "mac": lambda text: bool(re.fullmatch(r"(?i)([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", text)),
        },
    }


def utilities(ask: Function) -> Contents:
    def traverse(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
        found = ask("traverse", data, key, delimiter)
        return found[0] if found else default

    def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
        return ask("call", "slsutil.merge", [obj_a, obj_b, strategy, renderer, merge_lists], {})

    def booted(context: Any = None) -> bool:
        return os.path.exists("/run/systemd/system")

    coding = "base64_b64decode base64_b64encode base64_decodestring base64_encodestring hmac_compute hmac_signature".split()
    return {
        "salt.defaults": {"DEFAULT_TARGET_DELIM": ":"},
        "salt.syspaths": {"CONFIG_DIR": "/etc/salt", "CACHE_DIR": "/var/cache/salt", "ROOT_DIR": "/", "SRV_ROOT_DIR": "/srv"},
        "salt.utils.args": {
            **some("get_function_argspec", "invalid_kwargs", "split_input"),
            "clean_kwargs": lambda **kwargs: {k: v for k, v in kwargs.items() if not k.startswith("__")},
            "shlex_split": lambda text, **kwargs: shlex.split(text, **kwargs) if isinstance(text, str) else text,
        },
        "salt.utils.atomicfile": some("atomic_open"),
        "salt.utils.data": {
            **some("compare_dicts", "compare_lists", "decode", "is_true", "repack_dictlist"),
            "exactly_n": lambda values, amount=1: sum(map(bool, values)) == amount,
            "exactly_one": lambda values: sum(map(bool, values)) == 1,
            "is_list": lambda value: isinstance(value, list),
            "traverse_dict": traverse,
            "traverse_dict_and_list": traverse,
        },
        "salt.utils.decorators": {"depends": helpers.depends, "memoize": functools.lru_cache(maxsize=None)},
        "salt.utils.decorators.path": {
            "which": lambda name: helpers.disable_unless(bool(helpers.which(name))),
            "which_bin": lambda names: helpers.disable_unless(bool(helpers.which_bin(names))),
        },
        "salt.utils.dictdiffer": {**some("DictDiffer", "deep_diff"), "diff": helpers.DictDiffer},
        "salt.utils.dictupdate": {
            **some("set_dict_key_value", "update"),
            "merge": merge,
            "merge_recurse": lambda obj_a, obj_b, merge_lists=False: helpers.update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists),
        },
        "salt.utils.files": {
            **some("copyfile", "flopen", "fopen", "mkstemp", "normalize_mode", "remove", "rm_rf", "safe_rm", "set_umask"),
            "TEMPFILE_PREFIX": "__salt.tmp.",
        },
        "salt.utils.functools": {
            "alias_function": lambda function, name, doc=None: helpers.rebuilt(function, name=name),
            "namespaced_function": lambda function, global_dict: helpers.rebuilt(function, global_dict),
        },
        "salt.utils.hashutils": {**helpers.hashing(), **{name: builtin(ask, "hashutil." + name) for name in coding}},
        "salt.utils.http": {"query": lambda url, **kwargs: ask("call", "http.query", [url], kwargs)},
        "salt.utils.odict": {"OrderedDict": collections.OrderedDict},
        "salt.utils.path": {**some("which", "which_bin"), "islink": os.path.islink, "join": os.path.join, "os_walk": os.walk},
        "salt.utils.platform": helpers.platform_checks(),
        "salt.utils.state": {"gen_tag": lambda low: "{state}_|-{__id__}_|-{name}_|-{fun}".format(**low)},
        "salt.utils.stringutils": {**some("to_bytes", "to_num", "to_str"), "to_unicode": helpers.to_str},
        "salt.utils.systemd": {"booted": booted, "offline": lambda context=None: not booted() and bool(helpers.which("systemctl"))},
        "salt.utils.user": {"get_user": getpass.getuser},
        "salt.utils.versions": {**some("LooseVersion", "version_cmp"), "compare": helpers.compare_versions},
    }


def install_standins(ask: Function, current: callbacks.Current) -> None:
    """What xssh already does right is left to it."""
    contents: Contents = {
        **{name: {} for name in ["salt"] + ["salt." + name for name in EMPTY]},
        "salt.exceptions": exceptions(),
        "salt.fileclient": {"get_file_client": lambda *_, **__: callbacks.FileClient(current())},
        "salt.loader": callbacks.loaders(current),
        "salt.version": {"current": current},
        **formats(ask),
        **templates(ask, current),
        **network(ask),
        **utilities(ask),
    }
    for name, names in sorted(contents.items()):
        module = sys.modules[name] = (Version if name == "salt.version" else types.ModuleType)(name)
        vars(module).update(names, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
    sys.meta_path.append(BuiltinFinder(ask))
