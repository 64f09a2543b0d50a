"""Cited limits for adults. None holds for children."""

from radseg.core.measurement import Reference

INLET_CSA = Reference(
    "up to 11 mm² at the inlet (published cut-offs span 9 to 14)", "Olde Dubbelink 2020, Front Neurol", high=11
)
WRIST_TO_FOREARM = Reference(
    "under 1.4 (healthy people can exceed it)", "Hobson-Webb 2008, Clin Neurophysiol", high=1.4
)
DIFFERENCE = Reference("under 2 mm²", "Klauser 2009, Radiology", high=2)
BIFID_DIFFERENCE = Reference("under 4 mm² for a bifid nerve", "Klauser 2011, Radiology", high=4)

# Our own bounds. Beyond them, a wrong scale or outline is likelier than such a nerve.
PLAUSIBLE_CSA = (2.0, 50.0)
