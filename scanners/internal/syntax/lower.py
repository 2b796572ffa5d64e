"""Lowers Python to the form of tree.go, for the Parser of parser.go. It only parses."""
from __future__ import annotations

import ast
import gc
import itertools
import struct
import sys
from typing import Any, Iterable, Optional, Tuple

(BLOCK, STRING, NUMBER, NAME, IMPORT, MEMBER, INDEX, CALL, OBJECT, FIELD,
 LIST, CONCAT, EITHER, COMPARE, COMPUTE, FUNC, ASSIGN, RETURN, IF, EACH) = range(20)
PARSED, INVALID, FAILED = range(3)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
HEADER = struct.Struct("<BIII")

Node = Tuple[int, int, str, list]


class Lowering:
    def __init__(self, source: bytes) -> None:
        self.line_starts = [0, *itertools.accumulate(map(len, source.splitlines(True)))]
        self.scopes: list[dict[str, str]] = []
        self.serial = itertools.count()

    def node(self, kind: int, at: Any, text: str = "", kids: Iterable[Node] = ()) -> Node:
        line = min(getattr(at, "lineno", 1), len(self.line_starts))
        return kind, self.line_starts[line - 1] + getattr(at, "col_offset", 0), text, list(kids)

    def all(self, items: Iterable[Any]) -> list[Node]:
        return [self.lower(item) for item in items if item is not None]

    def name(self, at: Any, name: str) -> Node:
        return self.node(NAME, at, next((scope[name] for scope in reversed(self.scopes) if name in scope), name))

    def assign(self, at: Any, target: Node, value: Node) -> Node:
        return self.node(ASSIGN, at, "", [target, value])

    def lower(self, n: Any) -> Node:
        special = getattr(self, "lower_" + type(n).__name__.replace("Async", ""), None)
        if special:
            return special(n)
        kids = self.all(kid for kid in ast.iter_child_nodes(n) if kid._fields)
        return self.node(PLAIN.get(type(n), BLOCK), n, "", kids)

    def lower_Constant(self, n: ast.Constant) -> Node:
        if isinstance(n.value, (str, bytes)):
            return self.node(STRING, n, n.value if isinstance(n.value, str) else n.value.decode("latin-1"))
        if isinstance(n.value, (int, float)) and abs(n.value) < 1e30:
            return self.node(NUMBER, n, str(n.value + 0))
        return self.node(BLOCK, n)

    def lower_Expr(self, n: ast.Expr) -> Node:
        return self.node(BLOCK, n) if isinstance(n.value, ast.Constant) else self.lower(n.value)

    def lower_Name(self, n: ast.Name) -> Node:
        return self.name(n, n.id)

    def lower_Attribute(self, n: ast.Attribute) -> Node:
        return self.node(MEMBER, n, n.attr, [self.lower(n.value)])

    def lower_Subscript(self, n: ast.Subscript) -> Node:
        if not isinstance(n.slice, ast.Slice):
            return self.node(INDEX, n, "", self.all([n.value, n.slice]))
        method = "reverse" if isinstance(n.slice.step, ast.UnaryOp) else "slice"
        return self.node(CALL, n, "", [self.node(MEMBER, n, method, [self.lower(n.value)]), self.lower(n.slice)])

    def field(self, key: Any, value: Any) -> Node:
        if isinstance(key, ast.Constant):
            key = key.value if isinstance(key.value, str) else ""
        if isinstance(key, str):
            return self.node(FIELD, value, key, [self.lower(value)])
        return self.node(EITHER, value, "", self.all([key, value]))

    def lower_Call(self, n: ast.Call) -> Node:
        kids = self.all([n.func, *n.args])
        if n.keywords:
            kids.append(self.node(OBJECT, n, "keywords", [self.field(k.arg, k.value) for k in n.keywords]))
        return self.node(CALL, n, "", kids)

    def lower_Dict(self, n: ast.Dict) -> Node:
        return self.node(OBJECT, n, "", map(self.field, n.keys, n.values))

    def lower_BinOp(self, n: ast.BinOp) -> Node:
        left, right = self.all([n.left, n.right])
        if isinstance(n.op, ast.Div):
            return self.node(CONCAT, n, "", [left, self.node(STRING, n, "/"), right])
        kind = {ast.Add: CONCAT, ast.Mod: CONCAT, ast.BitOr: EITHER}.get(type(n.op), COMPUTE)
        return self.node(kind, n, "", [*left[3], right] if kind == left[0] else [left, right])

    def lower_IfExp(self, n: ast.IfExp) -> Node:
        return self.node(IF, n, "", self.all([n.test, n.body, n.orelse]))

    def lower_If(self, n: Any) -> Node:
        return self.node(IF, n, "", [self.lower(n.test), *(self.node(BLOCK, n, "", self.all(b)) for b in (n.body, n.orelse))])

    lower_While = lower_If

    def lower_ExceptHandler(self, n: ast.ExceptHandler) -> Node:
        return self.node(IF, n, "", [self.node(BLOCK, n, "", self.all([n.type])), self.node(BLOCK, n, "", self.all(n.body))])

    def each(self, loop: Any) -> Node:
        return self.assign(loop.iter, self.lower(loop.target), self.node(EACH, loop.iter, "", [self.lower(loop.iter)]))

    def lower_For(self, n: ast.For) -> Node:
        return self.node(BLOCK, n, "", [self.each(n), *self.all(n.body + n.orelse)])

    def lower_ListComp(self, n: Any) -> Node:
        item = self.node(LIST, n, "", self.all([n.key, n.value] if isinstance(n, ast.DictComp) else [n.elt]))
        for loop in reversed(n.generators):
            if loop.ifs:
                item = self.node(IF, n, "", [self.node(COMPARE, n, "", self.all(loop.ifs)), item])
            item = self.node(EITHER, n, "", [self.node(BLOCK, n, "", [self.each(loop)]), item])
        return item

    lower_SetComp = lower_DictComp = lower_GeneratorExp = lower_ListComp

    def lower_Assign(self, n: Any) -> Node:
        value = self.lower(n.value)
        for target in getattr(n, "targets", None) or [n.target]:
            value = self.assign(n, self.lower(target), value)
        return value

    lower_NamedExpr = lower_Assign

    def lower_AnnAssign(self, n: ast.AnnAssign) -> Node:
        return self.node(BLOCK, n, "", [self.lower(n.annotation), *([self.lower_Assign(n)] if n.value else [])])

    def lower_AugAssign(self, n: ast.AugAssign) -> Node:
        return self.assign(n, self.lower(n.target), self.node(CONCAT, n, "", self.all([n.target, n.value])))

    def lower_withitem(self, n: ast.withitem) -> Node:
        value = self.lower(n.context_expr)
        return self.assign(n.context_expr, self.lower(n.optional_vars), value) if n.optional_vars else value

    def lower_Return(self, n: Any) -> Node:
        return self.node(RETURN if n.value else BLOCK, n, "", self.all([n.value]))

    lower_Yield = lower_YieldFrom = lower_Return

    def lower_Import(self, n: ast.Import) -> Node:
        bound = [(a.asname, a.name) if a.asname else (a.name.split(".")[0],) * 2 for a in n.names]
        return self.node(BLOCK, n, "", [self.assign(n, self.name(n, name), self.node(IMPORT, n, module)) for name, module in bound])

    def lower_ImportFrom(self, n: ast.ImportFrom) -> Node:
        module = self.node(IMPORT, n, "." * n.level + (n.module or ""))
        return self.node(BLOCK, n, "", [
            self.assign(n, self.name(n, a.asname or a.name), module if a.name == "*" else self.node(MEMBER, n, a.name, [module]))
            for a in n.names])

    def function(self, n: Any, owner: Optional[str] = None) -> Node:
        a = n.args
        positional, body = a.posonlyargs + a.args, n.body if isinstance(n.body, list) else [ast.Return(n.body)]
        defaults = dict(zip(reversed(positional), reversed(a.defaults)))
        defaults.update(zip(a.kwonlyargs, a.kw_defaults))
        lowered = {p: self.lower(value) for p, value in defaults.items() if value}
        parameters = [p for p in [*positional, a.vararg, *a.kwonlyargs, a.kwarg] if p]
        annotations = self.all([getattr(n, "returns", None), *(p.annotation for p in parameters)])
        suffix = "#%d" % next(self.serial)
        scope = {name: name + suffix for name in locals_of(body) | {p.arg for p in parameters}}
        if owner and positional and positional[0].arg in ("self", "cls"):
            scope[parameters.pop(0).arg] = owner
        self.scopes.append(scope)
        patterns = [self.assign(p, self.name(p, p.arg), lowered[p]) if p in lowered else self.name(p, p.arg) for p in parameters]
        value = self.node(FUNC, n, "", [self.node(LIST, n, "", patterns), *annotations, *self.all(body)])
        self.scopes.pop()
        return self.decorated(n, value)

    lower_Lambda = function

    def decorated(self, n: Any, value: Node) -> Node:
        """Keeps the plain value under its name, and hands it to each decorator."""
        if not getattr(n, "decorator_list", None):
            return value
        plain = self.node(NAME, n, "%s#%d" % (n.name, next(self.serial)))
        calls = [self.node(CALL, d, "", [self.lower(d), plain]) for d in n.decorator_list]
        return self.node(EITHER, n, "", [self.assign(n, plain, value), self.node(BLOCK, n, "", calls)])

    def lower_FunctionDef(self, n: ast.FunctionDef) -> Node:
        return self.assign(n, self.name(n, n.name), self.function(n))

    def lower_ClassDef(self, n: ast.ClassDef) -> Node:
        owner = "self#%d" % next(self.serial)
        members = [self.node(BLOCK, n, "", self.all(n.bases + n.keywords))]
        for item in n.body:
            if isinstance(item, FUNCTIONS):
                members.append(self.node(FIELD, item, item.name, [self.function(item, owner)]))
            elif isinstance(item, ast.Assign) and isinstance(item.targets[0], ast.Name):
                members.append(self.field(item.targets[0].id, item.value))
            else:
                members.append(self.node(BLOCK, item, "", [self.lower(item)]))
        return self.assign(n, self.name(n, n.name), self.decorated(n, self.node(OBJECT, n, owner, members)))


PLAIN = {
    ast.List: LIST, ast.Tuple: LIST, ast.Set: LIST, ast.JoinedStr: CONCAT, ast.Compare: COMPARE, ast.UnaryOp: COMPARE,
    ast.BoolOp: EITHER, ast.Await: EITHER, ast.Starred: EITHER, ast.FormattedValue: EITHER,
}


def locals_of(body: list[Any]) -> set[str]:
    bound, outer, pending = set(), set(), list(body)
    while pending:
        n = pending.pop()
        if isinstance(n, ast.Name):
            if isinstance(n.ctx, ast.Store):
                bound.add(n.id)
        elif isinstance(n, (ast.Global, ast.Nonlocal)):
            outer.update(n.names)
        elif isinstance(n, (*FUNCTIONS, ast.ClassDef)):
            bound.add(n.name)
        elif not isinstance(n, (ast.Call, ast.Expr, ast.Return)):
            pending.extend(ast.iter_child_nodes(n))
    return bound - outer


def encode(root: Node) -> bytes:
    out, pending = bytearray(), [root]
    while pending:
        kind, offset, text, kids = pending.pop()
        data = text.encode("utf-8", "replace")
        out += HEADER.pack(kind, offset, len(kids), len(data)) + data
        pending.extend(reversed(kids))
    return bytes(out)


def answer(source: bytes) -> tuple[int, bytes]:
    try:
        return PARSED, encode(Lowering(source).lower(ast.parse(source)))
    except (SyntaxError, ValueError):
        return INVALID, b""
    except (RecursionError, MemoryError):
        return FAILED, b"it is nested too deeply"


def main() -> None:
    sys.setrecursionlimit(6000)
    gc.set_threshold(200_000)  # trees have no cycles, and looking for them doubles the time
    while header := sys.stdin.buffer.read(5):
        status, body = answer(sys.stdin.buffer.read(struct.unpack("<BI", header)[1]))
        sys.stdout.buffer.write(struct.pack("<BI", status, len(body)) + body)
        sys.stdout.buffer.flush()


main()
