"""Restates a tree in NumPy's form, which is all that the peers read."""

import itertools
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

Path = list[list[int]]


@dataclass(eq=False)
class Node:
    labels: list[str]
    operands: list["Node"]


def to_numpy_form(expr: str) -> tuple[str, Path | None]:
    """Return an equal flat expression, and the path that the nesting fixes, if it fixes all of it."""
    if "[" not in expr:
        return expr, None
    root = parse_operation(re.findall(r"->|[\[\],]|\w+", expr)[::-1])
    letters = itertools.chain(string.ascii_letters, map(chr, itertools.count(0x100)))
    output = {label: next(letters) for label in root.labels}
    leaves = dict(spell_leaves(root, output, letters))
    return f"{','.join(leaves.values())}->{''.join(output.values())}", nested_path(root, list(leaves))


def parse_labels(tokens: list[str]) -> list[str]:
    return [token for token in iter(tokens.pop, "]") if token not in ("[", ",")]


def parse_operand(tokens: list[str]) -> Node:
    if tokens[-2] != "[":
        return Node(parse_labels(tokens), [])
    tokens.pop()
    operation = parse_operation(tokens)
    tokens.pop()
    return operation


def parse_operation(tokens: list[str]) -> Node:
    operands = [parse_operand(tokens)]
    while tokens.pop() == ",":
        operands.append(parse_operand(tokens))
    return Node(parse_labels(tokens), operands)


def spell_leaves(node: Node, outer: dict[str, str], letters: Iterator[str]) -> Iterator[tuple[Node, str]]:
    """A label that an operation sums gets a new letter, since its name may be used again elsewhere."""
    if not node.operands:
        yield node, "".join(outer[label] for label in node.labels)
        return
    scope = {label: outer[label] for label in node.labels}
    for operand in node.operands:
        for label in operand.labels:
            scope[label] = scope.get(label) or next(letters)
    for operand in node.operands:
        yield from spell_leaves(operand, scope, letters)


def nested_path(root: Node, pending: list[Node]) -> Path | None:
    path: Path = []

    def contract(node: Node) -> Node:
        results = [contract(operand) for operand in node.operands]
        if len(results) < 2:
            return results[0] if results else node
        path.append(sorted(pending.index(result) for result in results))
        pending[:] = [other for other in pending if other not in results] + [node]
        return node

    contract(root)
    return path if path and all(len(step) == 2 for step in path) else None
