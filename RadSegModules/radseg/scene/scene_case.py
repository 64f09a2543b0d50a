"""One case in the scene: its findings, kept in step with its nodes in both directions."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation, Point, Sheet, View
from radseg.core.findings import FORMAT, STATE, Findings
from radseg.core.options import MM_PER_PIXEL, read_options
from radseg.errors import RadSegError
from radseg.imaging.image import Calibration
from radseg.scene.host import remove_node, scene
from radseg.scene.result_nodes import ResultNodes
from radseg.scene.slice_views import show_plane, zoom_to
from radseg.scene.volumes import browser_of, image_of

_IMAGE = "image."
_UNDO_STEPS = 100
_CLOSE_UP_MM = 60


class SceneCase:
    """The parameter node holds all the state, so a saved scene reopens ready for editing.

    The result nodes show one view at a time, and follow the frame that a cine shows.
    """

    def __init__(self, parameters: Any, findings: Findings, on_change: Callable[[], None]) -> None:
        self.parameters, self.findings, self._on_change = parameters, findings, on_change
        self.view = View(*json.loads(parameters.GetParameter("view") or "null") or findings.view())
        self.nodes = ResultNodes(parameters, self.take_edits, self._end_drag)
        self._stored: dict[str, Any] = {}
        self._updating = False
        self._history: list[Annotation] = []
        self._dragged: set[tuple[View, str]] = set()
        self._browser_observation: tuple[Any, int] | None = None
        self._follow_browser()

    def volume(self, role: str | None = None) -> Any:
        return self.parameters.GetNodeReference(_IMAGE + (role or self.findings.case.role))

    @property
    def frame_count(self) -> int:
        return max(1, sum(view.role == self.view.role for view in self.findings.assessment.readings))

    def bring_into_view(self) -> None:
        """Move the slice views to what is marked."""
        findings, volume = self.findings, self.volume(self.view.role)
        points = [point.lps for point in findings.landmarks(self.view).values()]
        if volume is not None and findings.exam.flat:
            image, sheet = findings.case.images[self.view.role], findings.annotation[self.view]
            for _, plane in findings.exam.cuts(image, sheet, self.view.frame):
                show_plane(volume, plane.index_to_lps, plane.pixels.shape[:1:-1])
        elif volume is not None and points:
            zoom_to(volume, points[0], _CLOSE_UP_MM)

    def with_pixels(self) -> Findings:
        """A reopened scene's findings hold no pixels of their own."""
        volumes = {role: self.volume(role) for role in self.findings.case.given}
        if None in volumes.values():
            raise RadSegError("An image of this case has been removed from the scene.")
        return self.findings.with_pixels({role: image_of(volume).pixels for role, volume in volumes.items()})

    def present(self, findings: Findings, volumes: Mapping[str, Any]) -> None:
        for role in findings.exam.roles:
            volume = volumes.get(role)
            self.parameters.SetNodeReferenceID(_IMAGE + role, volume.GetID() if volume else None)
        self._history.clear()  # It may be of other roles.
        self._update(findings, findings.view())

    def show(self, view: View) -> None:
        self._update(self.findings, view)
        if self._frames_per_item > 1:
            self.bring_into_view()

    def take_edits(self, *nodes: Any) -> None:
        """Make the findings agree with what these result nodes hold now."""
        if self._updating or scene().IsClosing() or scene().IsImporting():
            return
        edits = Sheet()
        for node in nodes:
            edits = edits.under(self.nodes.edits(self.findings, self.view, node))
        if edits:
            dragged = {(self.view, name) for name in (*edits.points, *edits.contours)}
            goes_on = bool(dragged) and dragged == self._dragged
            self._edit(edits, painting=bool(edits.masks), undoable=not goes_on)
            self._dragged = dragged

    def place(self, name: str, lps: np.ndarray) -> None:
        if self.findings.exam.complete_edit:  # It may look for an outline in the pixels.
            self.findings = self.with_pixels()
        self._edit(Sheet(points={name: Point(lps, placed_by="user")}))

    @property
    def unconfirmed(self) -> list[View]:
        """The views that `confirm` would accept: the one that is shown, or a whole study's."""
        annotation = self.findings.annotation
        views = annotation.sheets if self.findings.exam.whole_study else [self.view]
        return [view for view in views if any(mark.doubt for _, mark in annotation[view].marks())]

    def confirm(self) -> None:
        accepted = {view: self.findings.annotation[view].confirmations() for view in self.unconfirmed}
        self._set_edits(self.findings.edits.under(Annotation(accepted)))

    def restore(self, name: str) -> None:
        """Go back to the model's point or outline of that name, in the view that is shown."""
        edits, together = self.findings.edits[self.view], self.findings.exam.complete_edit
        for other in {*edits.removed, *(marked for marked, _ in edits.marks())}:
            if other == name or (together and other.split("_")[0] == name.split("_")[0]):
                edits = edits.without(other)
        sheets = {**self.findings.edits.sheets, self.view: edits}
        self._set_edits(Annotation({view: sheet for view, sheet in sheets.items() if sheet}))

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> None:
        self._set_edits(self._history.pop(), undoable=False)

    def tell(self, **hints: Any) -> None:
        """Measure anew with other hints, such as an age or a frame. None takes a hint away."""
        case = self.findings.case
        merged = read_options(self.findings.exam.options, {**case.hints, **hints})
        self._update(replace(self.findings, case=replace(case, hints=merged)), self.view)

    def calibrate(self, calibration: Calibration | None) -> None:
        """Give the shown image the user's own scale, or with None go back to the file's."""
        case, role = self.findings.case, self.view.role
        scales = {r: c for r, c in {**case.calibrations, role: calibration}.items() if c}
        self._update(replace(self.findings, case=replace(case, calibrations=scales)), self.view)

    def calibrate_between(self, first: np.ndarray, second: np.ndarray, length_mm: float) -> None:
        """Calibrate by two LPS points that are a known length apart. Pixels keep their shape."""
        image = self.findings.case.given[self.view.role]
        if np.linalg.norm((image.to_index(first) - image.to_index(second))[:2]) < 5:
            raise RadSegError("The two clicks are too close together to give a scale.")
        apart = np.linalg.norm(image.to_plane(first) - image.to_plane(second))
        across, down = map(MM_PER_PIXEL.read, image.pixel_size * length_mm / apart)
        self.calibrate(Calibration((across, down), "two clicks", "unknown"))

    def release(self) -> None:
        """Stop watching the nodes."""
        self.nodes.release()
        self._stop_following()

    def remove(self) -> None:
        self.nodes.remove()
        remove_node(self.parameters)

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Within this, a change to a result node is not taken for the user's edit."""
        before, self._updating = self._updating, True
        try:
            yield
        finally:
            self._updating = before

    def _edit(self, sheet: Sheet, **how: bool) -> None:
        findings, complete = self.findings, self.findings.exam.complete_edit
        if complete:
            sheet = complete(findings.case.images[self.view.role], findings.annotation[self.view], sheet)
        self._set_edits(findings.edits.under(Annotation({self.view: sheet})), **how)

    def _set_edits(self, edits: Annotation, *, painting: bool = False, undoable: bool = True) -> None:
        if undoable:
            self._history = [*self._history[-_UNDO_STEPS:], self.findings.edits]
        self._end_drag()
        self._update(replace(self.findings, edits=edits), self.view, painting=painting)

    def _end_drag(self) -> None:
        self._dragged = set()

    def _update(self, findings: Findings, view: View, *, painting: bool = False) -> None:
        findings.view()  # Measuring can refuse a hint, and must do so before anything changes.
        self.findings, self.view = findings, view
        with self.updating():
            self._store()
            self._follow_browser()
            if self._browser_observation:
                self._browser_observation[0].SetSelectedItemNumber(view.frame // self._frames_per_item)
            self.nodes.show(findings, view, self.volume(view.role), painting=painting)
        self._on_change()

    def _store(self) -> None:
        self.parameters.SetParameter("format", str(FORMAT))
        self.parameters.SetParameter("view", json.dumps(self.view))
        for part, to_json in STATE.items():
            value = getattr(self.findings, part)
            if self._stored.get(part) is not value:
                self.parameters.SetParameter(part, json.dumps(to_json(self.findings)))
                self._stored[part] = value

    @property
    def _frames_per_item(self) -> int:
        """More than one where the exam takes a volume's slices for frames."""
        return max(1, self.frame_count // len(self.findings.case.given[self.view.role].pixels))

    def _follow_browser(self) -> None:
        volume = self.volume(self.view.role)
        browser = browser_of(volume) if volume else None
        if browser is not (self._browser_observation or (None,))[0]:
            self._stop_following()
            if browser:
                tag = browser.AddObserver("ModifiedEvent", self._show_browsed_frame)
                self._browser_observation = (browser, tag)

    def _stop_following(self) -> None:
        if self._browser_observation:
            browser, tag = self._browser_observation
            browser.RemoveObserver(tag)
        self._browser_observation = None

    def _show_browsed_frame(self, browser: Any, _event: str) -> None:
        per_item = self._frames_per_item
        frame = browser.GetSelectedItemNumber() * per_item + self.view.frame % per_item
        known = 0 <= frame < self.frame_count
        if not self._updating and known and frame != self.view.frame:
            self.show(View(self.view.role, frame))
