"""Findings as MRML nodes, and the logic that keeps them up to date. Free of Qt."""

from radseg.scene.logic import ExamLogic

__all__ = ["ExamLogic"]
