"""Lowers Python to the form of tree.go, for the Parser of parser.go. It only parses.

It runs on the server's own interpreter, so it may use only the standard library. wire.go describes what it reads and
writes.
"""
from __future__ import annotations

import ast
import gc
import itertools
import struct
import sys
from typing import Any, Iterable, Optional, Tuple

# The kinds of node, as in tree.go.
(BLOCK, STRING, NUMBER, NAME, IMPORT, MEMBER, INDEX, CALL, OBJECT, FIELD,
 LIST, CONCAT, EITHER, COMPARE, COMPUTE, FUNC, ASSIGN, RETURN, IF, EACH) = range(20)
# The statuses of an answer, as in wire.go.
PARSED, INVALID, FAILED = range(3)

FRAME_HEADER = struct.Struct("<BI")
NODE_HEADER = struct.Struct("<BIII")

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

# The kinds of the nodes that need no method of their own. Any other such node is a BLOCK.
PLAIN_KINDS = {
    ast.List: LIST,
    ast.Tuple: LIST,
    ast.Set: LIST,
    ast.JoinedStr: CONCAT,
    ast.Compare: COMPARE,
    ast.UnaryOp: COMPARE,
    ast.BoolOp: EITHER,
    ast.Await: EITHER,
    ast.Starred: EITHER,
    ast.FormattedValue: EITHER,
}

# "%" formats a text, and "|" merges two dicts. Any other operator is a COMPUTE.
OPERATOR_KINDS = {ast.Add: CONCAT, ast.Mod: CONCAT, ast.BitOr: EITHER}

# A node is its kind, offset, text and kids.
Node = Tuple[int, int, str, list]


class Lowering:
    """Lowers one file. The method lower_X lowers the nodes of the classes ast.X and ast.AsyncX."""

    def __init__(self, source: bytes) -> None:
        line_lengths = map(len, source.splitlines(keepends=True))
        self.line_starts = [0, *itertools.accumulate(line_lengths)]
        # For each function around the present node, the unique name of each of its variables.
        self.scopes: list[dict[str, str]] = []
        self.serial = itertools.count()

    def node(self, kind: int, at: Any, text: str = "", kids: Iterable[Node] = ()) -> Node:
        """Returns a node at the place of the syntax node "at"."""
        line = min(getattr(at, "lineno", 1), len(self.line_starts))
        offset = self.line_starts[line - 1] + getattr(at, "col_offset", 0)
        return kind, offset, text, list(kids)

    def block(self, at: Any, kids: Iterable[Node] = ()) -> Node:
        return self.node(BLOCK, at, "", kids)

    def assign(self, at: Any, target: Node, value: Node) -> Node:
        return self.node(ASSIGN, at, "", [target, value])

    def name(self, at: Any, name: str) -> Node:
        for scope in reversed(self.scopes):
            if name in scope:
                return self.node(NAME, at, scope[name])
        return self.node(NAME, at, name)

    def new_suffix(self) -> str:
        """Returns an ending that makes a name local, and unlike any other."""
        return "#%d" % next(self.serial)

    def lower(self, n: Any) -> Node:
        method = getattr(self, "lower_" + type(n).__name__.replace("Async", ""), None)
        if method:
            return method(n)
        # Operators, and contexts such as Load, have no fields.
        kids = self.each_lowered(kid for kid in ast.iter_child_nodes(n) if kid._fields)
        return self.node(PLAIN_KINDS.get(type(n), BLOCK), n, "", kids)

    def each_lowered(self, items: Iterable[Any]) -> list[Node]:
        """Lowers those of some syntax nodes that are present."""
        return [self.lower(item) for item in items if item is not None]

    # Expressions

    def lower_Constant(self, n: ast.Constant) -> Node:
        if isinstance(n.value, str):
            return self.node(STRING, n, n.value)
        if isinstance(n.value, bytes):
            return self.node(STRING, n, n.value.decode("latin-1"))
        if isinstance(n.value, (int, float)) and abs(n.value) < 1e30:
            return self.node(NUMBER, n, str(n.value + 0))  # the sum makes 1 of True
        return self.block(n)

    def lower_Name(self, n: ast.Name) -> Node:
        return self.name(n, n.id)

    def lower_Attribute(self, n: ast.Attribute) -> Node:
        return self.node(MEMBER, n, n.attr, [self.lower(n.value)])

    def lower_Subscript(self, n: ast.Subscript) -> Node:
        if not isinstance(n.slice, ast.Slice):
            return self.node(INDEX, n, "", self.each_lowered([n.value, n.slice]))
        # text[::-1] is read as text.reverse(), and any other slice as text.slice().
        method = "reverse" if isinstance(n.slice.step, ast.UnaryOp) else "slice"
        callee = self.node(MEMBER, n, method, [self.lower(n.value)])
        return self.node(CALL, n, "", [callee, self.lower(n.slice)])

    def field(self, key: Any, value: Any) -> Node:
        """Lowers an entry of a dict or a named argument. The key is a name, a syntax node, or None for a spread."""
        if isinstance(key, ast.Constant):
            key = key.value if isinstance(key.value, str) else ""
        if isinstance(key, str):
            return self.node(FIELD, value, key, [self.lower(value)])
        return self.node(EITHER, value, "", self.each_lowered([key, value]))

    def lower_Call(self, n: ast.Call) -> Node:
        kids = self.each_lowered([n.func, *n.args])
        if n.keywords:
            fields = [self.field(keyword.arg, keyword.value) for keyword in n.keywords]
            kids.append(self.node(OBJECT, n, "keywords", fields))
        return self.node(CALL, n, "", kids)

    def lower_Dict(self, n: ast.Dict) -> Node:
        return self.node(OBJECT, n, "", map(self.field, n.keys, n.values))

    def lower_BinOp(self, n: ast.BinOp) -> Node:
        left, right = self.each_lowered([n.left, n.right])
        if isinstance(n.op, ast.Div):  # it joins paths
            return self.node(CONCAT, n, "", [left, self.node(STRING, n, "/"), right])
        kind = OPERATOR_KINDS.get(type(n.op), COMPUTE)
        left_kind, _, _, left_kids = left
        if left_kind == kind:  # a row such as a + b + c becomes one node
            return self.node(kind, n, "", [*left_kids, right])
        return self.node(kind, n, "", [left, right])

    def lower_IfExp(self, n: ast.IfExp) -> Node:
        return self.node(IF, n, "", self.each_lowered([n.test, n.body, n.orelse]))

    def lower_ListComp(self, n: Any) -> Node:
        """Lowers a comprehension to a list of one item, inside one round of each of its loops."""
        parts = [n.key, n.value] if isinstance(n, ast.DictComp) else [n.elt]
        result = self.node(LIST, n, "", self.each_lowered(parts))
        for loop in reversed(n.generators):
            if loop.ifs:
                condition = self.node(COMPARE, n, "", self.each_lowered(loop.ifs))
                result = self.node(IF, n, "", [condition, result])
            result = self.node(EITHER, n, "", [self.block(n, [self.bind_item(loop)]), result])
        return result

    lower_SetComp = lower_DictComp = lower_GeneratorExp = lower_ListComp

    # Statements

    def lower_Expr(self, n: ast.Expr) -> Node:
        if isinstance(n.value, ast.Constant):  # a docstring
            return self.block(n)
        return self.lower(n.value)

    def lower_If(self, n: Any) -> Node:
        condition = self.lower(n.test)
        body = self.block(n, self.each_lowered(n.body))
        otherwise = self.block(n, self.each_lowered(n.orelse))
        return self.node(IF, n, "", [condition, body, otherwise])

    lower_While = lower_If

    def lower_ExceptHandler(self, n: ast.ExceptHandler) -> Node:
        caught = self.block(n, self.each_lowered([n.type]))
        body = self.block(n, self.each_lowered(n.body))
        return self.node(IF, n, "", [caught, body])

    def bind_item(self, loop: Any) -> Node:
        """Gives a loop's variable any one of its items."""
        target = self.lower(loop.target)
        item = self.node(EACH, loop.iter, "", [self.lower(loop.iter)])
        return self.assign(loop.iter, target, item)

    def lower_For(self, n: ast.For) -> Node:
        return self.block(n, [self.bind_item(n), *self.each_lowered(n.body + n.orelse)])

    def lower_Assign(self, n: Any) -> Node:
        targets = n.targets if isinstance(n, ast.Assign) else [n.target]
        value = self.lower(n.value)
        for target in targets:
            value = self.assign(n, self.lower(target), value)
        return value

    lower_NamedExpr = lower_Assign

    def lower_AnnAssign(self, n: ast.AnnAssign) -> Node:
        kids = [self.lower(n.annotation)]
        if n.value:
            kids.append(self.lower_Assign(n))
        return self.block(n, kids)

    def lower_AugAssign(self, n: ast.AugAssign) -> Node:
        target = self.lower(n.target)
        value = self.node(CONCAT, n, "", self.each_lowered([n.target, n.value]))
        return self.assign(n, target, value)

    def lower_withitem(self, n: ast.withitem) -> Node:
        value = self.lower(n.context_expr)
        if not n.optional_vars:
            return value
        return self.assign(n.context_expr, self.lower(n.optional_vars), value)

    def lower_Return(self, n: Any) -> Node:
        kind = RETURN if n.value else BLOCK
        return self.node(kind, n, "", self.each_lowered([n.value]))

    lower_Yield = lower_YieldFrom = lower_Return

    def lower_Import(self, n: ast.Import) -> Node:
        bindings = []
        for alias in n.names:
            # "import a.b" binds a, but "import a.b as c" binds a.b.
            module = alias.name if alias.asname else alias.name.split(".")[0]
            target = self.name(n, alias.asname or module)
            bindings.append(self.assign(n, target, self.node(IMPORT, n, module)))
        return self.block(n, bindings)

    def lower_ImportFrom(self, n: ast.ImportFrom) -> Node:
        module = self.node(IMPORT, n, "." * n.level + (n.module or ""))
        bindings = []
        for alias in n.names:
            value = module if alias.name == "*" else self.node(MEMBER, n, alias.name, [module])
            bindings.append(self.assign(n, self.name(n, alias.asname or alias.name), value))
        return self.block(n, bindings)

    # Functions and classes

    def function(self, n: Any, instance: Optional[str] = None) -> Node:
        """Lowers a function or a lambda. For a method, "instance" is the name that its class has for self."""
        positional = n.args.posonlyargs + n.args.args
        parameters = [p for p in [*positional, n.args.vararg, *n.args.kwonlyargs, n.args.kwarg] if p]
        body = n.body if isinstance(n.body, list) else [ast.Return(n.body)]

        # Defaults and annotations belong to the scope around the function.
        defaults = {parameter: self.lower(value) for parameter, value in defaults_of(n.args).items()}
        annotations = self.each_lowered([getattr(n, "returns", None), *(p.annotation for p in parameters)])

        suffix = self.new_suffix()
        scope = {name: name + suffix for name in locals_of(body) | {p.arg for p in parameters}}
        if instance and positional and positional[0].arg in ("self", "cls"):
            scope[parameters.pop(0).arg] = instance

        self.scopes.append(scope)
        patterns = self.node(LIST, n, "", [self.parameter(p, defaults.get(p)) for p in parameters])
        value = self.node(FUNC, n, "", [patterns, *annotations, *self.each_lowered(body)])
        self.scopes.pop()
        return self.decorated(n, value)

    lower_Lambda = function

    def parameter(self, n: ast.arg, default: Optional[Node]) -> Node:
        name = self.name(n, n.arg)
        return self.assign(n, name, default) if default else name

    def decorated(self, n: Any, value: Node) -> Node:
        """Keeps the plain value under its name, and hands it to each decorator."""
        if not getattr(n, "decorator_list", None):
            return value
        plain = self.node(NAME, n, n.name + self.new_suffix())
        calls = [self.node(CALL, decorator, "", [self.lower(decorator), plain]) for decorator in n.decorator_list]
        return self.node(EITHER, n, "", [self.assign(n, plain, value), self.block(n, calls)])

    def lower_FunctionDef(self, n: ast.FunctionDef) -> Node:
        return self.assign(n, self.name(n, n.name), self.function(n))

    def lower_ClassDef(self, n: ast.ClassDef) -> Node:
        """Lowers a class to one OBJECT, which stands for the class and for all of its instances."""
        instance = "self" + self.new_suffix()
        members = [self.block(n, self.each_lowered(n.bases + n.keywords))]
        for item in n.body:
            if isinstance(item, FUNCTIONS):
                members.append(self.node(FIELD, item, item.name, [self.function(item, instance)]))
            elif isinstance(item, ast.Assign) and isinstance(item.targets[0], ast.Name):
                members.append(self.field(item.targets[0].id, item.value))
            else:
                members.append(self.block(item, [self.lower(item)]))
        value = self.decorated(n, self.node(OBJECT, n, instance, members))
        return self.assign(n, self.name(n, n.name), value)


def defaults_of(arguments: ast.arguments) -> dict[ast.arg, Any]:
    """Returns the default of each parameter that has one."""
    positional = arguments.posonlyargs + arguments.args
    defaults: dict[ast.arg, Any] = dict(zip(reversed(positional), reversed(arguments.defaults)))
    defaults.update(zip(arguments.kwonlyargs, arguments.kw_defaults))
    return {parameter: value for parameter, value in defaults.items() if value}


def locals_of(body: list[Any]) -> set[str]:
    """Returns the names that a function's body binds for itself."""
    bound = set()
    outer = set()
    pending = list(body)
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
    out = bytearray()
    pending = [root]
    while pending:
        kind, offset, text, kids = pending.pop()
        data = text.encode("utf-8", "replace")
        out += NODE_HEADER.pack(kind, offset, len(kids), len(data)) + data
        pending.extend(reversed(kids))
    return bytes(out)


def answer(source: bytes) -> tuple[int, bytes]:
    """Returns the status and the body of the answer for one file."""
    try:
        return PARSED, encode(Lowering(source).lower(ast.parse(source)))
    except (SyntaxError, ValueError):
        return INVALID, b""
    except (RecursionError, MemoryError):
        return FAILED, b"it is nested too deeply"


def main() -> None:
    sys.setrecursionlimit(6000)
    gc.set_threshold(200_000)  # trees have no cycles, and looking for them doubles the time
    while header := sys.stdin.buffer.read(FRAME_HEADER.size):
        _language, length = FRAME_HEADER.unpack(header)
        status, body = answer(sys.stdin.buffer.read(length))
        sys.stdout.buffer.write(FRAME_HEADER.pack(status, len(body)) + body)
        sys.stdout.buffer.flush()


main()
