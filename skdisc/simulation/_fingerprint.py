"""A digest of an object, which changes with anything that could change what it does.

Pickles will not do: they name a class or function, and stay the same when its source
is edited. Installed code is identified by its name and release. Any other code is
followed through its bytecode, and the defaults, closures and globals that it reads.
"""

import copyreg
import dis
import hashlib
import io
import re
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, reduce
from importlib import import_module
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

import numpy as np

from ..distributions._protocol import FrozenNormal, FrozenT, from_scipy

# Large packages whose version number can be trusted to change with their source.
_VERSIONED = ("numpy", "pandas", "scipy", "sklearn")
# What Python writes into a class or module, and has no bearing on what it computes.
_BOOKKEEPING = frozenset(
    {
        *("__builtins__", "__cached__", "__file__", "__loader__", "__path__"),
        *("__spec__", "__warningregistry__", "__annotations__", "__doc__"),
        *("__dataclass_fields__", "__firstlineno__", "__module__", "__slotnames__"),
        *("__orig_bases__", "_abc_impl", "__annotate_func__", "__annotations_cache__"),
    }
)
_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_STATELESS = (
    io.IOBase,
    type(threading.Lock()),
    type(threading.RLock()),
    GetSetDescriptorType,
    MemberDescriptorType,
)


def fingerprint(*things: Any) -> str:
    """Return the digest of ``things``, and of the libraries that every run uses."""
    libraries = [_release(name) for name in (*_VERSIONED, "skdisc")]
    return _Digests().of([sys.version_info[:2], libraries, things])


class _Digests:
    def __init__(self) -> None:
        # Holding each object keeps its id from being used again.
        self.seen: dict[int, tuple[Any, str]] = {}
        self.depth = 0

    def of(self, thing: Any) -> str:
        if type(thing) in (type(None), bool, int, float, complex, str):
            return repr(thing)
        if id(thing) not in self.seen:
            self.seen[id(thing)] = thing, f"cycle {self.depth}"
            self.depth += 1
            if type(thing) in (bytes, bytearray):
                content = thing
            else:
                parts = [self.of(part) for part in self._parts(thing)]
                content = repr([type(thing).__name__, parts]).encode()
            self.depth -= 1
            self.seen[id(thing)] = thing, hashlib.sha256(content).hexdigest()
        return self.seen[id(thing)][1]

    def _parts(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (list, tuple):
            return thing
        if kind in (set, frozenset):
            return sorted(map(self.of, thing))
        if kind in (dict, MappingProxyType):
            return [part for item in thing.items() for part in item]
        if kind is np.ndarray:
            data = thing.tolist() if thing.dtype.hasobject else thing.tobytes()
            return str(thing.dtype), thing.shape, data
        if isinstance(thing, ModuleType):
            if _is_installed(thing.__name__):
                return thing.__name__, _release(thing.__name__)
            return _members(thing)
        if isinstance(thing, type | FunctionType) and _is_installed_as_named(thing):
            return thing.__module__, thing.__qualname__, _release(thing.__module__)
        if isinstance(thing, type):
            return thing.__qualname__, thing.__bases__, _members(thing)
        if isinstance(thing, FunctionType):
            return _function_parts(thing)
        if isinstance(thing, CodeType):
            return (
                *(thing.co_code, thing.co_exceptiontable, thing.co_consts),
                *(thing.co_names, thing.co_varnames, thing.co_freevars),
                *(thing.co_argcount, thing.co_kwonlyargcount),
            )
        return kind, *_instance_parts(thing)


def _instance_parts(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, _STATELESS):
        return ()
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, cached_property):
        return (thing.func,)
    # These keep decompositions that come and go.
    if type(thing) is FrozenNormal:
        return thing.mean, thing.cov
    if type(thing) is FrozenT:
        return thing.loc, thing.shape, thing.df
    if isinstance(thing, staticmethod | classmethod):
        return (thing.__func__,)
    if type(thing).__module__.startswith("numba.") and hasattr(thing, "py_func"):
        return (thing.py_func,)  # its pickle holds a random identifier
    reducer = copyreg.dispatch_table.get(type(thing))
    recipe = reducer(thing) if reducer else thing.__reduce_ex__(4)
    if isinstance(recipe, str):  # only a name, as for what lru_cache returns
        return recipe, *(getattr(thing, a, None) for a in ("__module__", "__wrapped__"))
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if from_scipy(thing) and len(parts) > 2 and isinstance(parts[2], dict):
        # A SciPy distribution holds NumPy's global generator, which is never used.
        parts[2] = {k: v for k, v in parts[2].items() if k != "_random_state"}
    return tuple(parts)


def _members(owner: Any) -> list[tuple[str, Any]]:
    return [item for item in vars(owner).items() if item[0] not in _BOOKKEEPING]


def _function_parts(function: FunctionType) -> list[Any]:
    parts: list[Any] = [function.__code__, function.__defaults__]
    parts += [function.__kwdefaults__, vars(function)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has not been set
            parts.append(cell.cell_contents)
    namespace = function.__globals__
    if _is_installed(module := namespace.get("__name__", "__main__")):
        return [*parts, _release(module)]
    for step, earlier in _steps(function.__code__):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in namespace:
            parts.append(namespace[step.argval])
        elif step.opname == "LOAD_CONST" and isinstance(step.argval, str):
            # A formula, or an expression for pandas, names globals in its text.
            pattern = r"\w+" if "~" in step.argval else r"(?<=@)\w+"
            names = re.findall(pattern, step.argval)
            parts += [namespace[name] for name in names if name in namespace]
        elif step.opname == "IMPORT_NAME":
            level, members = (before.argval for before in earlier)
            prefix = [step.argval] if step.argval else []
            # In `from a import b`, b may be a module that a has not yet imported.
            for path in [prefix, *([*prefix, member] for member in members or ())]:
                with suppress(ImportError):
                    name = "." * level + ".".join(path)
                    parts.append(import_module(name, namespace.get("__package__")))
    return parts


def _steps(code: CodeType) -> Iterator[tuple[dis.Instruction, list[dis.Instruction]]]:
    """Yield each instruction, also of inner functions, with the two before it."""
    steps = [s for s in dis.get_instructions(code) if s.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        yield step, steps[index - 2 : index]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def _is_installed_as_named(thing: Any) -> bool:
    """Say whether a class or function is the one that its name leads to."""
    if not _is_installed(thing.__module__):
        return False
    if isinstance(thing, type) and thing.__flags__ & _IMMUTABLE:
        return True  # compiled, so there is no source to follow
    with suppress(AttributeError):
        module = sys.modules[thing.__module__]
        return reduce(getattr, thing.__qualname__.split("."), module) is thing
    return False


def _is_installed(module: str | None) -> bool:
    top = (module or "__main__").partition(".")[0]
    if top in ("skdisc", *_VERSIONED, *sys.builtin_module_names):
        return True
    file = getattr(sys.modules.get(top), "__file__", None)
    return top != "__main__" and file is not None and _origin(file) != "user"


@cache
def _origin(file: str) -> str:
    path = Path(file)
    if {"site-packages", "dist-packages"} & set(path.parts):
        return "package"
    return "python" if path.is_relative_to(sysconfig.get_path("stdlib")) else "user"


def _release(module: str) -> tuple[str, str]:
    """Return the version of an installed package, and a digest of its source."""
    top = module.partition(".")[0]
    package = import_module(top)
    file = getattr(package, "__file__", None)
    trusted = file is None or top in _VERSIONED or _origin(file) == "python"
    version = str(vars(package).get("__version__"))
    return version, "" if trusted else _source_digest(Path(str(file)))


@cache
def _source_digest(file: Path) -> str:
    files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    digest = hashlib.sha256()
    for each in files:
        digest.update(each.read_bytes())
    return digest.hexdigest()
