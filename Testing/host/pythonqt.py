"""PySide6 behind PythonQt's rules.

Properties hide their getters, calls take no keywords, and wrapped objects take no new attributes.
"""

import inspect
from enum import Enum

from PySide6 import QtCore, QtGui, QtWidgets


class Wrapped:
    def __init__(self, target):
        object.__setattr__(self, "native", target)

    def __getattr__(self, name):
        target = self.native
        if _is_property(target, name):
            return wrap(target.property(name))
        member = getattr(target, name)
        return _Signal(member) if isinstance(member, QtCore.SignalInstance) else _callable(member)

    def __setattr__(self, name, value):
        if not _is_property(self.native, name):
            raise AttributeError(f"'{name}' does not exist, and creating attributes is not allowed")
        getattr(self.native, f"set{name[0].upper()}{name[1:]}")(unwrap(value))

    def connect(self, signature, slot):
        _Signal(getattr(self.native, signature.partition("(")[0])).connect(slot)


class _Signal:
    def __init__(self, signal):
        self._signal = signal

    def connect(self, slot):
        """Parameters with defaults count as the slot's own, so a signal overwrites them."""
        parameters = inspect.signature(slot).parameters.values()
        count = None if any(p.kind == p.VAR_POSITIONAL for p in parameters) else len(parameters)
        self._signal.connect(lambda *arguments: slot(*map(wrap, arguments[:count])))


class WrappedClass:
    def __init__(self, native):
        self._native = native

    def __call__(self, *arguments):
        return Wrapped(self._native(*map(unwrap, arguments)))

    def __getattr__(self, name):
        member = getattr(self._native, name)
        if isinstance(member, type):
            raise AttributeError(f"PythonQt has no scoped enums: {name}")
        return member if isinstance(member, Enum) else _callable(member)


def wrap(value):
    if isinstance(value, list):
        return [wrap(one) for one in value]
    kinds = (QtCore.QObject, QtGui.QFont, QtWidgets.QTableWidgetItem, QtWidgets.QListWidgetItem)
    return Wrapped(value) if isinstance(value, kinds) else value


def unwrap(value):
    return value.native if isinstance(value, Wrapped) else value


def _callable(function):
    return lambda *arguments: wrap(function(*map(unwrap, arguments)))


def _is_property(target, name):
    return isinstance(target, QtCore.QObject) and target.metaObject().indexOfProperty(name) >= 0
