"""Print what reclass itself gives each node, as JSON.

Usage: reference.py SETTINGS_JSON apart|inventory|together

"apart" opens the inventory anew for each node, as Salt does. "inventory" does
what `reclass --inventory` does. "together" asks one open inventory for each
node, which is the fastest that reclass can go.
"""

import collections
import collections.abc
import importlib
import json
import sys
import time
from typing import Any

# reclass 1.7 still looks for this where Python 3.9 had it.
vars(collections)["Iterable"] = collections.abc.Iterable
reclass = importlib.import_module("reclass")
core = importlib.import_module("reclass.core")
errors = importlib.import_module("reclass.errors")
settings = importlib.import_module("reclass.settings")


def open_inventory(options: dict[str, Any]) -> tuple[Any, list[str]]:
    base = options["inventory_base_uri"]
    compose = options.get("compose_node_name", False)
    storage = reclass.get_storage("yaml_fs", f"{base}/nodes", f"{base}/classes", compose)
    inventory = core.Core(storage, options.get("class_mappings"), settings.Settings(options))
    return inventory, list(storage.enumerate_nodes())


def describe(node: dict[str, Any]) -> dict[str, Any]:
    keys = ("classes", "applications", "parameters", "exports", "environment")
    return {"node": {key: node[key] for key in keys}}


def evaluate(inventory: Any, name: str) -> dict[str, Any]:
    try:
        return describe(inventory.nodeinfo(name))
    except errors.ReclassException as error:
        return {"refused": type(error).__name__}
    except (AttributeError, KeyError, RecursionError, RuntimeError, TypeError, ValueError) as error:
        return {"crashed": repr(error)}


def main() -> None:
    options, mode = json.loads(sys.argv[1]), sys.argv[2]
    start = time.process_time()
    shared, names = open_inventory(options)
    if mode == "inventory":
        nodes = {name: describe(node) for name, node in shared.inventory()["nodes"].items()}
    elif mode == "together":
        nodes = {name: evaluate(shared, name) for name in names}
    else:
        nodes = {name: evaluate(open_inventory(options)[0], name) for name in names}
    json.dump({"seconds": time.process_time() - start, "nodes": nodes}, sys.stdout, default=str)


main()
