"""The line that asks for clicks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import qt

from radseg.panel import controls
from radseg.scene.clicks import Clicks


class Prompt:
    def __init__(self, layout: Any) -> None:
        self.clicks: Clicks | None = None
        self._on_skip: Callable[[], None] | None = None
        self.text = controls.text_label()
        self.text.styleSheet = "font-weight: bold"
        self.skip = controls.button("Skip", "Leave this point out.", self._skip)
        self.stop = controls.button("Stop", "Stop clicking.", self.close)
        self._row = controls.row(self.text, self.skip, self.stop)
        self._row.layout().setStretch(0, 1)
        self._row.visible = False
        layout.addWidget(self._row)

    def ask(
        self,
        text: str,
        volume: Any,
        count: int,
        on_done: Callable[[list[np.ndarray]], object],
        on_skip: Callable[[], None] | None = None,
    ) -> None:
        def finish(positions: list[np.ndarray]) -> None:
            self.close()
            on_done(positions)

        self.close()
        # After Slicer has finished with the click.
        self.clicks = Clicks(volume, count, lambda at: qt.QTimer.singleShot(0, controls.action(lambda: finish(at))))
        self._on_skip = on_skip
        self.text.text = text
        self.skip.visible = on_skip is not None
        self._row.visible = True

    def close(self) -> None:
        if self.clicks:
            self.clicks.close()
        self.clicks = None
        self._row.visible = False

    def _skip(self) -> None:
        self.close()
        if self._on_skip:
            self._on_skip()
