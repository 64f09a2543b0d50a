"""Names, colours and codes."""

from radseg.core.exam import Structure

NAME = "median-nerve"
NERVE = "median_nerve"
INLET, FOREARM, PRONATOR = SITES = ("inlet", "forearm", "pronator")
STRUCTURES = {NERVE: Structure((1.0, 0.85, 0.2), "84782009", "Peripheral nerve")}
SECOND_BRANCH = "branch2_"
LANDMARKS = {
    f"{branch}{diameter}_{end}": f"One end of the {length} diameter."
    for branch in ("", SECOND_BRANCH)
    for diameter, length in (("D1", "long"), ("D2", "short"))
    for end in ("start", "end")
}
