"""Note which functions start. This runs in the project's own interpreter, 3.8 or later.

Each process appends tab-separated lines to its own file beside this one:

    call    BUCKET  PATH:LINE  CALLER...    a function first started for this bucket
    serves  BUCKET  TEST                    what ran for the bucket also counts for this test file
    expect  TEST    COUNT                   how many tests the file has
    ran     TEST                            one of them finished
    blind   BUCKET                          something ran that could not be seen

The bucket `<import>PATH` holds what ran while a test imported that module.
"""

import os
import sys

# Tests replace members of `os`, so the real ones are taken now.
from os import close, getpid, write
from os import open as open_descriptor
from os.path import abspath
from types import SimpleNamespace

# `os.path` looks its helpers up at each call, and tests fake them or forbid them in an event loop. So we load our own.
_own_path = {"__name__": os.path.__name__}
exec(os.path.__spec__.loader.get_code(os.path.__spec__.name), _own_path)
_own_path["os"] = SimpleNamespace(**vars(os))
realpath = _own_path["realpath"]

IMPORT = "<import>"
FOLDER = os.path.dirname(abspath(__file__))

_ROOT = os.path.join(realpath(os.environ.get("KEEP_CODING_TRACE_ROOT", FOLDER)), "")
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_IS_FUNCTION = 0x1  # CO_OPTIMIZED, which module and class bodies lack
_STARTS_A_PROCESS = "_execute_child"  # of subprocess.Popen; an audit hook would slow every call
_MONITORING = getattr(sys, "monitoring", None)
_SPARE_TOOL_IDS = (4, 3)  # the others belong to debuggers, coverage tools and profilers

bucket = IMPORT
_seen = {}  # id -> code; holding the code keeps its id from being reused
_paths = {}
_tool_id = None


def note(*fields):
    """The file is not held open: a test may close descriptors, fork, or end without cleaning up."""
    try:
        descriptor = open_descriptor(f"{FOLDER}/{getpid()}.trace", _APPEND, 0o600)
        try:
            write(descriptor, ("\t".join(fields) + "\n").encode("utf-8", "surrogateescape"))
        finally:
            close(descriptor)
    except OSError:
        pass


def path_of(filename):
    """From the root, or None for a file that is not the project's."""
    if filename not in _paths:
        _paths[filename] = None
        real = "" if filename.startswith("<") else realpath(filename)
        if real.startswith(_ROOT) and "site-packages" not in real:
            _paths[filename] = real[len(_ROOT) :].replace(os.sep, "/")
    return _paths[filename]


def switch(name):
    """Count what runs from now on for another bucket. Returns the one before."""
    global bucket, _seen
    previous = bucket
    if (
        _tool_id is None and sys.getprofile() is not _on_event
    ):  # a test took the hook, or overflowed the stack
        note("blind", previous)
        _take_profile_hook()
    if name != previous:
        bucket, _seen = name, {}
        if _tool_id is not None:
            _MONITORING.restart_events()
    return previous


def start(name):
    """Both ways leave the trace hook, and the monitoring id for coverage, to whoever wants them."""
    global bucket, _tool_id
    bucket = name
    spare = [each for each in _SPARE_TOOL_IDS if _MONITORING and _MONITORING.get_tool(each) is None]
    if _tool_id is None and spare:
        _tool_id = spare[0]
        _MONITORING.use_tool_id(_tool_id, "keep-coding")
        _MONITORING.register_callback(_tool_id, _MONITORING.events.PY_START, _on_start)
        _MONITORING.set_events(_tool_id, _MONITORING.events.PY_START)
    elif _tool_id is None:
        _take_profile_hook()


def _take_profile_hook():
    if sys.getprofile() is None:
        sys.setprofile(_on_event)
    _follow_threads()


def _follow_threads():
    if hasattr(sys.modules.get("threading"), "setprofile"):
        sys.modules["threading"].setprofile(_on_event)


def _on_event(frame, event, _argument):
    if event == "call" and id(frame.f_code) not in _seen:
        code = frame.f_code
        if code.co_name == _STARTS_A_PROCESS:
            _check_child(frame)
            return
        if code.co_name == "start":  # perhaps the first thread, whose module was imported after us
            _follow_threads()
        _seen[id(code)] = code
        _first_call(frame)


def _on_start(code, _offset):
    if code.co_name == _STARTS_A_PROCESS:
        return _check_child(sys._getframe(1))
    _first_call(sys._getframe(1))
    return _MONITORING.DISABLE


def _first_call(frame):
    try:
        code = frame.f_code
        if not code.co_flags & _IS_FUNCTION or not path_of(code.co_filename):
            return
        module, places = None, {}
        while frame:
            code = frame.f_code
            path = path_of(code.co_filename)
            if path and code.co_flags & _IS_FUNCTION:
                places[f"{path}:{code.co_firstlineno}"] = None
            elif path and path != bucket and frame.f_globals.get("__name__") != "__main__":
                module = module or path
            frame = frame.f_back
        if module and bucket != IMPORT:  # A module runs once, but for every test that imports it.
            note("serves", IMPORT + module, bucket)
            note("call", IMPORT + module, *places)
        else:
            note("call", bucket, *places)
    except Exception:  # whatever a test has broken, its outcome must stay its own
        note("blind", bucket)


def _check_child(frame):
    """A child process is traced only if it inherits the environment."""
    environment, command = frame.f_locals.get("env"), str(frame.f_locals.get("args"))
    may_run_our_code = "python" in command.lower() or _ROOT in command or sys.prefix in command
    if environment is not None and may_run_our_code and FOLDER not in str(environment):
        note("blind", bucket)
