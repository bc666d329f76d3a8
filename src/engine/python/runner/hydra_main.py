"""Runs one script step: hydra_main.py TASK OUTCOME. Rows travel in files, so what the code prints cannot touch them."""

import builtins
import gc
import json
import os
import signal
import sys
import threading
from importlib.util import find_spec

from hydra_values import PARAMETER_READERS, Refusal, quoted

CODE_FILE = "<script>"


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


def run(script, parent):
    mode = script.task["mode"]
    if mode == "row":
        from hydra_rows import run_rows as work
    else:
        import hydra_frames

        work = hydra_frames.run_table if mode == "table" else hydra_frames.run_vectorized
    parent.has_written_rows.wait()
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


def outcome_of(task, parent):
    script = None
    try:
        script = Script(task)
        if task["mode"] != "row" and not find_spec("pandas"):
            hint = f"Install it with {sys.executable} -m pip install pandas, set HYDRA_PYTHON to a Python that has it, or use mode: row."
            raise Refusal(f"mode {task['mode']} needs pandas, and {sys.executable} does not have it", hint)
        return {"written": run(script, parent)} if "files" in task else {}
    except BaseException as error:
        failure = failure_of(error, script and script.row)
        return {"failure": {key: value for key, value in failure.items() if value is not None}}


class Parent:
    """Writes a byte to standard input once the rows are there. Its end closes when it dies, even by kill -9."""

    def __init__(self):
        self.has_written_rows = threading.Event()
        self.lifeline = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The code gets an empty input of its own.
        threading.Thread(target=self.watch, daemon=True).start()

    def watch(self):
        while os.read(self.lifeline, 1):
            self.has_written_rows.set()
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)


def main(task_path, outcome_path):
    parent = Parent()
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    with open(task_path, encoding="utf-8") as file:
        outcome = outcome_of(json.load(file), parent)
    with open(outcome_path, "w", encoding="utf-8") as file:
        json.dump(outcome, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
