"""Runs one script step: hydra_main.py TASK OUTCOME. Rows travel in files, so what the code prints cannot touch them."""

import builtins
import gc
import json
import os
import signal
import sys
import threading
from importlib.util import find_spec
from operator import itemgetter

from hydra_values import PARAMETER_READERS, Refusal, Writer, quoted, read_batches

CODE_FILE = "<script>"
UNSET = object()


class Script:
    def __init__(self, task):
        self.task = task
        self.code = compile(task["code"], CODE_FILE, "exec")
        params = {one["name"]: PARAMETER_READERS[one["kind"]](one["text"]) for one in task["params"]}
        self.shared = {"__builtins__": builtins, "__name__": "__main__", "params": params}
        # The row that the code is working on, from 1.
        self.row = None

    def output(self, scope, name):
        if name in scope:
            return scope[name]
        hint = "Give it a value on every path through the code. None stands for null."
        raise Refusal(f"the code did not set the output {quoted(name)}", hint)


def run_rows(script, file):
    """Each row gets a scope of its own, so that none can inherit a value from the row before."""
    task, code = script.task, script.code
    names, outputs = [column["name"] for column in task["inputs"]], task["outputs"]
    new_scope, pick = script.shared.copy, itemgetter(*outputs)
    uses_row = "row" in task["code"]
    writer = Writer(file, outputs)
    done = 0
    for count, batch in read_batches(task["files"]["input"], task["inputs"]):
        results = []
        try:
            for values in zip(*batch) if batch else [()] * count:
                scope = new_scope()
                scope.update(zip(names, values))
                if uses_row:
                    run_with_row(code, scope, dict(zip(names, values)), outputs)
                else:
                    exec(code, scope)
                try:
                    results.append(pick(scope))
                except KeyError as missing:
                    script.output(scope, missing.args[0])
        except BaseException:
            script.row = done + len(results) + 1
            raise
        writer.write([results] if len(outputs) == 1 else list(zip(*results)))
        done += count
    return writer


def run_with_row(code, scope, given, outputs):
    """An output may be set in `row` too, which is the only way for one whose name is no identifier."""
    row = scope["row"] = given.copy()
    exec(code, scope)
    if scope.get("row") is row:
        del scope["row"]
    for name in outputs:
        if name in row and scope.get(name, UNSET) is given.get(name, UNSET):
            scope[name] = row[name]


def run(script):
    mode = script.task["mode"]
    if mode == "row":
        work = run_rows
    else:
        import hydra_frames

        work = hydra_frames.run_table if mode == "table" else hydra_frames.run_vectorized
    # Only now, so that a file in the job's folder is never run by a check, nor taken for one of the runner's modules.
    sys.path[0] = os.getcwd()
    gc.freeze()
    with open(script.task["files"]["output"], "wb") as file:
        return work(script, file).summary()


def failure_of(error, row):
    if isinstance(error, Refusal):
        return {"message": str(error), "hint": error.hint, "row": row}
    if isinstance(error, SyntaxError) and error.filename == CODE_FILE:
        return {"message": f"{type(error).__name__}: {error.msg}", "line": error.lineno}
    line, frame = None, error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == CODE_FILE:
            line = frame.tb_lineno
        frame = frame.tb_next
    return {"message": f"{type(error).__name__}: {error}" if str(error) else type(error).__name__, "line": line, "row": row}


def outcome_of(task):
    script = None
    try:
        script = Script(task)
        if task["mode"] != "row" and not find_spec("pandas"):
            hint = f"Install it with {sys.executable} -m pip install pandas, set HYDRA_PYTHON to a Python that has it, or use mode: row."
            raise Refusal(f"mode {task['mode']} needs pandas, and {sys.executable} does not have it", hint)
        return {"written": run(script)} if "files" in task else {}
    except BaseException as error:
        failure = failure_of(error, script and script.row)
        return {"failure": {key: value for key, value in failure.items() if value is not None}}


def end_with_parent():
    """Standard input closes when the parent dies, even by kill -9. The code gets an empty one of its own."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch():
        os.read(lifeline, 1)
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main(task_path, outcome_path):
    end_with_parent()
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    with open(task_path, encoding="utf-8") as file:
        outcome = outcome_of(json.load(file))
    with open(outcome_path, "w", encoding="utf-8") as file:
        json.dump(outcome, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
