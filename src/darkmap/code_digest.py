"""A digest of the code behind one rule, so that an edit reruns the rules that use it and no others."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
# Settings reach rules as values, and the rest cannot change a result.
IGNORED = {"settings", "recipes", "errors", "jobs", "memory", "progress"}


@cache
def code_digest(script: Path) -> str:
    """Digest a script and all that it imports from this package. Comments, docstrings and layout do not count."""
    sources: dict[Path, str] = {}
    pending = [script]
    while pending:
        if (path := pending.pop()) not in sources:
            sources[path], imported = _parse(path)
            pending += imported
    return hashlib.sha256("\n".join(sorted(sources.values())).encode()).hexdigest()[:16]


@cache
def _parse(path: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(path.read_bytes())
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    names = (module.split(".") for module in modules)
    files = (PACKAGE.joinpath(*parts[1:]).with_suffix(".py") for parts in names if parts[0] == "darkmap")
    return ast.unparse(tree), [file for file in files if file.stem not in IGNORED and file.is_file()]
