"""The exam trains the shared film network."""

from radseg.exams.lateral_film.recipe import RECIPE

__all__ = ["RECIPE"]
