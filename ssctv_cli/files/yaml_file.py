"""YAML files of `key: value` lines, as people type them."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import yaml

from ssctv_cli.errors import InputError


def read_yaml(path: Path, text_keys: Container[str] = ()) -> dict[Any, Any]:
    """The file's keys and values; those of `text_keys` as they are written, never as numbers.

    The caller adds the path to an error.
    """
    try:
        loader = _Loader(path.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError("expected lines of `key: value`")
        for key, value in root.value:
            if str(key.value).lower() in text_keys:
                _keep_as_text(value)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"line {line}: {error.problem}"
        if "double-quoted" in str(error.context):
            problem += "; write a Windows path without quotes, or in single ones"
        raise InputError(problem) from error
    except yaml.YAMLError as error:
        raise InputError("not text in UTF-8 or UTF-16; save it as UTF-8") from error


def _keep_as_text(node: yaml.Node) -> None:
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.ScalarNode) and item.tag != "tag:yaml.org,2002:null":
            item.tag = "tag:yaml.org,2002:str"


class _Loader(yaml.SafeLoader):
    """Safe YAML that refuses a repeated key, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).lower().replace("-", "_") for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise InputError(f"the key {key!r} appears twice")
        return super().construct_mapping(node, deep)

    def construct_date(self, node: yaml.ScalarNode) -> str:
        """A name such as 2024-01-05 stays text."""
        return node.value

    def construct_whole(self, node: yaml.ScalarNode) -> int:
        """YAML 1.1 reads 010 as 8."""
        return int(node.value) if node.value.isdecimal() else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_date)
# YAML 1.1 reads 1e-4 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+.0123456789"),
)
