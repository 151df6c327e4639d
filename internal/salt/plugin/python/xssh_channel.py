"""The line to xssh: one JSON message a line, in both directions.

This runs on hosts' own Python, so it keeps to what 3.6 has.
"""

import base64
import datetime
import itertools
import json
import os
import queue
import threading
from collections.abc import Iterable, Mapping
from typing import Any, Callable, Dict

Message = Dict[str, Any]

# JSON has no bytes, and its keys are text: those go in an object with one of these keys.
BYTES, PAIRS = "\0bytes", "\0pairs"


def pack(value: Any) -> Any:
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {BYTES: base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: pack(item) for key, item in value.items()}
        return {PAIRS: [[pack(key), pack(item)] for key, item in value.items()]}
    if isinstance(value, (set, frozenset)):
        return [pack(item) for item in sorted(value, key=repr)]
    if isinstance(value, Iterable):
        return [pack(item) for item in value]
    if isinstance(value, (datetime.date, os.PathLike, BaseException)):
        return str(value)
    raise TypeError("a {} is not plain data".format(type(value).__name__))


def unpack(found: Message) -> Any:
    if BYTES in found:
        return base64.b64decode(found[BYTES])
    if PAIRS in found:
        return {tuple(key) if isinstance(key, list) else key: item for key, item in found[PAIRS]}
    return found


class Channel:
    def __init__(self) -> None:
        # Modules and their children print and read freely, so the protocol moves off those streams.
        self.input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.lock = threading.Lock()
        self.numbers = itertools.count(1)
        self.waiting: Dict[int, "queue.Queue[Message]"] = {}

    def send(self, message: Message) -> None:
        line = json.dumps(pack(message)).encode() + b"\n"
        with self.lock:
            self.output.write(line)
            self.output.flush()

    def ask(self, message: Message) -> Message:
        number = next(self.numbers)
        self.waiting[number] = queue.Queue()
        try:
            self.send(dict(message, ask=number))
            return self.waiting[number].get()
        finally:
            del self.waiting[number]

    def serve(self, handle: Callable[[Message], None]) -> None:
        """Run each request in a thread of its own, until xssh hangs up."""
        for line in self.input:
            message = json.loads(line.decode(), object_hook=unpack)
            if "answer" in message:
                self.waiting[message["answer"]].put(message)
            else:
                threading.Thread(target=handle, args=(message,), daemon=True).start()
