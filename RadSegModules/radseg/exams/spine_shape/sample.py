"""The synthetic example is the cranio-cervical exam's."""

from radseg.exams.xray_taod.sample import sample

__all__ = ["sample"]
