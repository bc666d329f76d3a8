"""Row mode. Each row gets variables of its own, so that none can inherit a value from the row before."""

import ast
from itertools import repeat
from operator import itemgetter

from hydra_values import Writer, read_batches

UNSET = object()
# Code that names one of these could tell that it runs inside a function.
SCOPE_AWARE = {"row", "globals", "locals", "vars", "dir", "eval", "exec"}
FUNCTION = """
def each_row({inputs}):
    try:
        return {outputs}
    except __unset__:
        return __refuse__(__locals__())
"""


def run_rows(script, file):
    task = script.task
    names, outputs = [column["name"] for column in task["inputs"]], task["outputs"]
    each_row = as_function(script, names, outputs) or in_new_scope(script, names, outputs)
    writer = Writer(file, outputs)
    done = 0
    for count, batch in read_batches(task["files"]["input"], task["inputs"]):
        results = []
        try:
            # Not map(), which would take a StopIteration from the code for the end of the rows.
            for values in zip(*batch) if batch else repeat((), count):
                results.append(each_row(*values))
        except BaseException:
            script.row = done + len(results) + 1
            raise
        writer.write([results] if len(outputs) == 1 else list(zip(*results)))
        done += count
    return writer


def as_function(script, names, outputs):
    """The code as the body of a function, which is much faster. None where that could change its meaning."""
    tree = ast.parse(script.task["code"])
    are_variables = all(name.isascii() and name.isidentifier() for name in names + outputs)
    if not are_variables or any(map(minds_its_scope, ast.walk(tree))):
        return None
    scope = {
        **script.shared,
        "__unset__": NameError,
        "__locals__": locals,
        "__refuse__": lambda variables: [script.output(variables, name) for name in outputs],
    }
    try:
        module = ast.parse(FUNCTION.format(inputs=", ".join(names), outputs=", ".join(outputs)))
        module.body[0].body[:0] = tree.body
        exec(compile(module, script.code.co_filename, "exec"), scope)
    except SyntaxError:
        return None  # Such as `import *`, or a column named `class`.
    function = scope.pop("each_row")
    own = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
    # `max = max(a, b)` would read its own variable, and an output that is never set would be looked for outside.
    is_alike = own >= set(outputs) and not (own - set(names)) & {*script.shared, *vars(script.shared["__builtins__"])}
    return function if is_alike else None


def minds_its_scope(node):
    return isinstance(node, (ast.Global, ast.ClassDef)) or isinstance(node, ast.Name) and node.id in SCOPE_AWARE


def in_new_scope(script, names, outputs):
    code, new_scope, pick = script.code, script.shared.copy, itemgetter(*outputs)
    uses_row = "row" in script.task["code"]

    def each_row(*values):
        scope = new_scope()
        scope.update(zip(names, values))
        if uses_row:
            run_with_row(code, scope, dict(zip(names, values)), outputs)
        else:
            exec(code, scope)
        try:
            return pick(scope)
        except KeyError as missing:
            script.output(scope, missing.args[0])

    return each_row


def run_with_row(code, scope, given, outputs):
    """An output may be set in `row` too, which is the only way for one whose name is no identifier."""
    row = scope["row"] = given.copy()
    exec(code, scope)
    if scope.get("row") is row:
        del scope["row"]
    for name in outputs:
        if name in row and scope.get(name, UNSET) is given.get(name, UNSET):
            scope[name] = row[name]
