"""Run by the Python that salt_python names: says where Salt and its libraries lie, and what Salt's modules define.

It reads a request from stdin and prints JSON. Salt's modules are parsed, never run.
"""

import sys

sys.path = [entry for entry in sys.path if entry]  # nothing comes from the current folder

import ast  # noqa: E402
import importlib.metadata  # noqa: E402
import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import re  # noqa: E402
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple  # noqa: E402

# Each kind of module, and the entry point under which an extension of the older style lists its folders.
KINDS = {"states": "states_dirs", "modules": "module_dirs", "renderers": "render_dirs", "serializers": "serializers_dirs", "utils": "utils_dirs"}

LIBRARY_DIR = re.compile(r"site-packages|dist-packages|extras-[\d.]+")
VIRTUAL_NAMES = re.compile(r"\n(?:__virtualname__ *=.*|__virtual_aliases__ *=[^)\]]*|def __virtual__.*(?:\n(?:[ \t#].*)?)*)")
QUOTED_NAME = re.compile(r"""(?:[=,]|return)[ (\[\n]*["'](\w+)["']""")


def read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def dirs_of(package: str) -> List[str]:
    spec = importlib.util.find_spec(package)
    return [path for path in (spec and spec.submodule_search_locations or []) if os.path.isdir(path)]


def installed_libraries() -> Dict[str, List[str]]:
    """Return the folders or the file of each top-level name. The standard library and what a .pth file adds are left out."""
    places: Dict[str, List[str]] = {}
    for folder in sys.path:
        if LIBRARY_DIR.fullmatch(os.path.basename(folder)) and os.path.isdir(folder):
            for entry in os.scandir(folder):
                name = entry.name[:-3] if entry.name.endswith(".py") else entry.name
                if name.isidentifier() and not entry.is_symlink():
                    places.setdefault(name, []).append(entry.path)
    return places


def extension_dirs(places: Dict[str, List[str]]) -> Iterator[Tuple[str, str, str]]:
    """Yield the kind, package and folder of the extensions' modules, and note where each extension lies."""
    for distribution in importlib.metadata.distributions():
        for point in distribution.entry_points:
            if point.group != "salt.loader":
                continue
            package, _, function = (part.strip() for part in point.value.partition(":"))
            try:
                if function:
                    found = point.load()()
                    package = package.partition(".")[0]
                    listed = found if isinstance(found, dict) else {point.name: list(found)}
                    wanted = [(kind, str(path)) for kind, key in KINDS.items() for path in listed.get(key, listed.get(kind, []))]
                else:
                    wanted = [(kind, os.path.join(home, kind)) for kind in KINDS for home in dirs_of(package)]
                places[package] = homes = dirs_of(package)
            except Exception as fault:
                raise SystemExit("the extension {} does not load: {!r}".format(point.value, fault)) from None
            for kind, folder in wanted:
                for home in homes:
                    steps = os.path.relpath(folder, home).split(os.sep)
                    if ".." not in steps and os.path.isdir(folder):
                        yield kind, ".".join([package] + [step for step in steps if step != "."]), folder


def modules_in(folder: str) -> Iterator[Tuple[str, str]]:
    for entry in sorted(os.listdir(folder)):
        name, path = os.path.splitext(entry)[0], os.path.join(folder, entry)
        if not entry.endswith(".py"):
            path = os.path.join(path, "__init__.py")
        if name.isidentifier() and not name.startswith("_") and os.path.isfile(path):
            yield name, path


def survey() -> Dict[str, Any]:
    places = installed_libraries()
    places["salt"] = dirs_of("salt")
    if not places["salt"]:
        raise SystemExit("it cannot import salt")
    home = places["salt"][0]
    folders = list(extension_dirs(places)) + [(kind, "salt." + kind, os.path.join(home, kind)) for kind in KINDS]
    families: Dict[str, List[str]] = {}
    for kind, package, folder in folders:
        for name, path in modules_in(folder) if os.path.isdir(folder) else ():
            virtual = QUOTED_NAME.findall("\n".join(VIRTUAL_NAMES.findall("\n" + read(path))))
            for family in {name, *virtual}:
                families.setdefault(kind + "." + family, []).append(package + "." + name)
    stamp = os.path.join(home, "_version.txt")
    return {"places": places, "families": families, "version": read(stamp).strip() if os.path.exists(stamp) else ""}


def top_level(body: List[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, (ast.If, ast.Try)):
            yield from top_level(node.body + node.orelse)
        else:
            yield node


def signature(function: ast.FunctionDef) -> Dict[str, Any]:
    positional = [argument.arg for argument in function.args.args]
    return {
        "params": positional + [argument.arg for argument in function.args.kwonlyargs],
        "required": positional[: len(positional) - len(function.args.defaults)],
        "open": function.args.kwarg is not None,
    }


def functions_in(tree: ast.Module) -> Dict[str, Any]:
    found: Dict[str, Any] = {}
    aliases: Dict[str, str] = {}
    for node in top_level(tree.body):
        if isinstance(node, ast.FunctionDef):
            found[node.name] = signature(node)
        elif isinstance(node, ast.ImportFrom):
            found.update({alias.asname or alias.name: None for alias in node.names})  # only if it is assigned again
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            name, value = node.targets[0].id, node.value
            if name == "__func_alias__" and isinstance(value, ast.Dict):
                aliases = {text_of(key) or "": text_of(alias) or "" for key, alias in zip(value.keys, value.values)}
            # Another name for a function, plain or through a wrapper.
            original = value.args[0] if isinstance(value, ast.Call) and value.args else value
            if isinstance(original, ast.Name) and original.id in found:
                found[name] = found[original.id] or {"params": [], "required": [], "open": True}
    return {aliases.get(name, name): shape for name, shape in found.items() if shape and not name.startswith("_")}


def text_of(node: Optional[ast.AST]) -> Optional[str]:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def keyword_in(node: ast.AST) -> Optional[str]:
    """Return the x of kwargs["x"], kwargs.get("x"), kwargs.pop("x") or "x" in kwargs."""
    if isinstance(node, ast.Subscript):
        owner, key = node.value, node.slice
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        owner, key = node.func.value, node.args[0]
    elif isinstance(node, ast.Compare):
        owner, key = node.comparators[0], node.left
    else:
        return None
    return text_of(key) if isinstance(owner, ast.Name) and owner.id == "kwargs" else None


def describe(paths: List[str], helpers: List[str]) -> Dict[str, Any]:
    """Return the functions of each file, the words that any of the files holds, and those that it looks for in **kwargs."""
    trees = [ast.parse(read(path), path) for path in paths + helpers]
    words: Set[str] = set()
    keywords: Set[Optional[str]] = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        keywords.add(keyword_in(node))
        word = node.arg if isinstance(node, ast.arg) else text_of(node)
        if word and word.isidentifier():
            words.add(word)
    functions = [functions_in(tree) for tree in trees[: len(paths)]]
    return {"functions": functions, "words": sorted(words), "keywords": sorted(filter(None, keywords))}


def main() -> None:
    request = json.load(sys.stdin)
    out, sys.stdout = sys.stdout, sys.stderr  # an extension may print as it loads
    json.dump(describe(request["paths"], request["helpers"] or []) if request else survey(), out)


main()
