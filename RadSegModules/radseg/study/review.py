"""What a reviewer decided about a case, and the order in which cases are reviewed."""

import getpass
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from radseg.core.findings import STATE, Findings
from radseg.export.tables import decision_of

Review = dict[str, str]


def review_of(findings: Findings, by: str = "", *, rejected: bool = False) -> Review:
    decision = "rejected" if rejected else "corrected" if findings.corrected else "accepted"
    return {"decision": decision, "by": by or getpass.getuser(), "at": datetime.now(UTC).isoformat(timespec="seconds")}


def review_after(stored: Mapping[str, Any], findings: Findings) -> Review | None:
    """An edit to a reviewed case's files is a new correction, by whoever has it measured."""
    edited_since = STATE["edits"](findings) != stored["state"]["edits"]
    return review_of(findings) if stored.get("review") and edited_since else stored.get("review")


def is_endorsed(stored: Mapping[str, Any]) -> bool:
    return decision_of(stored) in ("accepted", "corrected")


def certainty(stored: Mapping[str, Any]) -> tuple[bool, bool, float]:
    """Least for the case to review first: not yet reviewed, flagged, and with the weakest mark."""
    marks = (*stored["landmarks"].values(), *stored["segments"].values())
    weakest = min((mark["confidence"] for mark in marks if mark["confidence"] is not None), default=0.0)
    return bool(stored.get("review")), stored["status"] == "ok", weakest
