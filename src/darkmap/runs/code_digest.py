"""A digest of the code that can change one rule's result, so that an edit reruns those rules and no others."""

import ast
import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from darkmap.runs.effective_code import effective

PACKAGE = Path(__file__).parents[1]
# These move, store and report results, and must never alter one.
PLUMBING = {
    *("errors", "jobs", "memory", "progress", "threads"),
    *("io.atomic", "io.provenance", "io.store"),
    *("learn.backend", "learn.checkpoints", "learn.loading", "learn.model_files"),
}


@dataclass(eq=False)
class Module:
    """A file's statements, by the name that each defines."""

    definitions: dict[str, list[ast.stmt]] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)
    """The full dotted name behind each imported one."""
    on_import: list[ast.stmt] = field(default_factory=list)
    """What takes effect without being named."""


@dataclass(frozen=True)
class Piece:
    """One statement or method, as far as it can affect a result."""

    text: str
    names: frozenset[str]
    """Those that it reads, with any attributes after dots."""
    attributes: frozenset[str]
    methods: tuple[ast.FunctionDef, ...]
    """Of a class, which count only where their name is used."""


@cache
def code_digest(script: Path) -> str:
    """Digest the functions, classes and constants of this package that a script can reach."""
    pending = [(module, node) for module in _imported(_read(script)) for node in module.on_import]
    seen, texts, attributes = set[ast.stmt](), list[str](), set[str]()
    waiting: list[tuple[Module, ast.FunctionDef]] = []
    while pending:
        module, node = pending.pop()
        if node not in seen:
            seen.add(node)
            piece, (used, foreign) = _piece(node), _uses(module, node)
            texts += [piece.text, *foreign]
            attributes |= piece.attributes
            pending += used
            waiting += [(module, method) for method in piece.methods]
        if not pending:
            pending = [
                (owner, method)
                for owner, method in waiting
                if method.name in attributes and method not in seen
            ]
    return hashlib.sha256("\n".join(sorted(set(texts))).encode()).hexdigest()[:16]


def _imported(start: Module) -> list[Module]:
    modules = [start]
    for module in modules:
        found = (_locate(dotted)[0] for dotted in module.imports.values())
        modules += [other for other in dict.fromkeys(found) if other and other not in modules]
    return modules


@cache
def _uses(module: Module, node: ast.stmt) -> tuple[list[tuple[Module, ast.stmt]], list[str]]:
    """Return the definitions that a statement names, and the origin of each name from another library."""
    used, foreign = [], []
    for dotted in _piece(node).names:
        owner: Module | None = module
        name, _, rest = dotted.partition(".")
        while owner and name in owner.imports and name not in owner.definitions:
            if not (origin := owner.imports[name]).startswith("darkmap"):
                foreign += [] if origin.startswith(("typing", "collections.abc")) else [f"{name} is {origin}"]
            owner, name, rest = _locate(f"{origin}.{rest}")
        used += [(owner, other) for other in owner.definitions.get(name, ())] if owner else []
    return used, foreign


@cache
def _locate(dotted: str) -> tuple[Module | None, str, str]:
    """Split a dotted name into a module of this package that is no plumbing, the name in it, and the rest."""
    package, *parts = dotted.split(".")
    for depth in range(1, len(parts) + 1) if package == "darkmap" else ():
        path = PACKAGE.joinpath(*parts[:depth]).with_suffix(".py") if parts[depth - 1] else PACKAGE
        if path.is_file() and ".".join(parts[:depth]) not in PLUMBING:
            name, _, rest = ".".join(parts[depth:]).partition(".")
            return _read(path), name, rest
    return None, "", ""


@cache
def _read(path: Path) -> Module:
    tree, module = ast.parse(path.read_bytes()), Module()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            module.imports |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    for node in tree.body:
        names = _defined(node)
        for name in names:
            module.definitions.setdefault(name, []).append(node)
        # Keras finds a registered layer by the name in a model's file.
        registered = any("register" in ast.unparse(one) for one in getattr(node, "decorator_list", ()))
        if registered or not (names or isinstance(node, ast.Import | ast.ImportFrom)):
            module.on_import.append(node)
    return module


def _defined(node: ast.AST) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Name):
        return [node.id] * isinstance(node.ctx, ast.Store)
    children = () if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return [name for child in children for name in _defined(child)]


@cache
def _piece(node: ast.stmt) -> Piece:
    methods: list[ast.FunctionDef] = []
    if isinstance(node, ast.ClassDef) and not node.bases:  # a base class may call any method
        methods = [
            one for one in node.body if isinstance(one, ast.FunctionDef) and not one.name.startswith("__")
        ]
        node.body = [one for one in node.body if one not in methods]
    code, annotations = effective(node)
    names, attributes = set(), set()
    for part in (part for tree in (code, *annotations) for part in ast.walk(tree)):
        match part:
            case ast.Name(id=name):
                names.add(name)
            case ast.Attribute(value=ast.Name(id=owner), attr=name):
                names.add(f"{owner}.{name}")
                attributes.add(name)
            case ast.Attribute(attr=name):
                attributes.add(name)
    return Piece(ast.unparse(code), frozenset(names), frozenset(attributes), tuple(methods))
