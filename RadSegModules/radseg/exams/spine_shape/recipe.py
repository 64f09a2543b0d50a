"""The exam trains the shared film network."""

from radseg.exams.lateral_film.recipe import RECIPES

__all__ = ["RECIPES"]
