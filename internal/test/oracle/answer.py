"""Answers one kind of question, as Salt and Python do, for each line of input."""

import functools
import importlib
import json
import logging
import re
import sys
from typing import Any

yaml = importlib.import_module("yaml")
salt_yaml = importlib.import_module("salt.utils.yaml")
salt_args = importlib.import_module("salt.utils.args")
salt_output: Any = importlib.import_module("salt.output")

# xssh has no dates: they stay text in every dialect.
yaml.CSafeLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def yaml_load(text: str) -> str:
    return repr(salt_yaml.safe_load(text))


def yaml_load_plain(text: str) -> str:
    return repr(yaml.load(text, yaml.CSafeLoader))


def yaml_arg(word: str) -> str:
    return repr(salt_args.yamlify_arg(word))


def yaml_dump(text: str) -> str:
    options, value = yaml.load(text, yaml.CSafeLoader)
    return str(salt_yaml.safe_dump(value, **options))


def json_load(text: str) -> str:
    return repr(json.loads(text))


def json_dump(text: str) -> str:
    options, value = json.loads(text)
    return json.dumps(value, **options)


def regexp(text: str) -> str:
    pattern, replacement, subject = json.loads(text)
    compiled = re.compile(pattern)
    match = compiled.match(subject)
    found = match and [match[0], *match.groups()]
    return repr([found, compiled.split(subject), compiled.subn(replacement, subject)])


def outputter(text: str) -> str:
    name, options, hosts = json.loads(text)

    def lay_out(value: Any, name: str, _: Any = None, **more: Any) -> str:
        suffix = "_out" if name in ("json", "yaml") else ""
        module: Any = importlib.import_module(f"salt.output.{name}{suffix}")
        module.__opts__ = options
        return str(module.output(value, **more)).rstrip()

    salt_output.out_format = lay_out  # spares a run of Salt's loader for each state
    printed = lay_out(hosts, name)
    return printed and printed + "\n"


@functools.cache
def template_tools() -> tuple[Any, Any]:
    logging.disable()
    for name in "dateutils dictupdate hashutils network path yamlencoding".split():
        importlib.import_module(f"salt.utils.{name}")  # each registers its filters
    functions = {
        f"{prefix}.{name}": function
        for prefix in ("defaults", "hashutil", "random", "slsutil")
        for name, function in vars(importlib.import_module(f"salt.modules.{prefix.replace('random', 'mod_random')}")).items()
    }
    return importlib.import_module("salt.utils.templates"), functions


def template(text: str) -> str:
    templates, functions = template_tools()
    context = {"opts": {}, "saltenv": None, "salt": functions}
    return str(templates.render_jinja_tmpl(text, context))


jinja_expression = jinja_template = jinja_text = jinja_filter = jinja_query = template

for line in sys.stdin:
    question = json.loads(line)
    try:
        answer = globals()[sys.argv[1]](question)
    except Exception:  # noqa: BLE001
        answer = "refused"
    print(json.dumps([question, answer]))
