"""Checks JSON against api.json, the vendor's description of TcaplusDB and of STS."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

with ZipFile(next(Path(sys.prefix).glob("tccli-*.whl"))) as wheel:
    API = json.loads(wheel.read("tccli/services/tcaplusdb/v20190823/api.json"))
    STS = json.loads(wheel.read("tccli/services/sts/v20180813/api.json"))

ACTIONS: set[str] = API["actions"].keys() | STS["actions"].keys()

SCALARS: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: type(value) is str,
    "datetime": lambda value: type(value) is str,
    "bool": lambda value: type(value) is bool,
    "int64": lambda value: type(value) is int and -(2**63) <= value < 2**63,
    "uint64": lambda value: type(value) is int and 0 <= value < 2**64,
}


def request_faults(action: str, body: Any) -> list[str]:
    api = _service_of(action)
    return list(_faults(api, api["actions"][action]["input"], body, "required", action))


def reply_faults(action: str, body: Any) -> list[str]:
    api = _service_of(action)
    return list(_faults(api, api["actions"][action]["output"], body, "output_required", action))


def _service_of(action: str) -> Any:
    return STS if action in STS["actions"] else API


def _faults(api: Any, kind: str, value: Any, required: str, path: str) -> Iterator[str]:
    if kind in SCALARS:
        if not SCALARS[kind](value):
            yield f"{path} is not {kind}"
        return
    if type(value) is not dict:
        yield f"{path} is not an object"
        return
    members = {it["name"]: it for it in api["objects"][kind]["members"] if not it.get("disabled")}
    for name in sorted(value.keys() - members.keys()):
        yield f"{path}.{name} is unknown"
    for name, member in members.items():
        if name not in value:
            if member.get(required):
                yield f"{path}.{name} is missing"
        elif member["type"] != "list":
            yield from _faults(api, member["member"], value[name], required, f"{path}.{name}")
        elif type(value[name]) is not list:
            yield f"{path}.{name} is not a list"
        else:
            for index, item in enumerate(value[name]):
                yield from _faults(api, member["member"], item, required, f"{path}.{name}[{index}]")
