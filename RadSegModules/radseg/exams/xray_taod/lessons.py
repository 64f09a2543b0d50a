"""The exam fine-tunes the shared film network."""

from radseg.exams.lateral_film.lessons import examples_of, synthetic_examples

__all__ = ["examples_of", "synthetic_examples"]
