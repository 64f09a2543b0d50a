#!/usr/bin/env python3
"""Picture each module's panel, on the tests' stand-in for Slicer's Qt side, beside its synthetic sample."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from PIL import Image, ImageDraw

from radseg.export.overlay import annotated
from radseg.scene.host import scene

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    sys.path += [str(ROOT / "Testing"), str(ROOT / "RadSegModules")]
    desktop, user = import_module("host.desktop"), import_module("host.user")
    desktop.start()
    for name in sys.argv[1:] or sorted(path.stem for path in (ROOT / "RadSegModules").glob("*.py")):
        widget = desktop.open_module(name)
        user.press(widget.inputs.sample)
        user.run(widget)
        widget.study.box.collapsed = name != "MedianNerveUS"
        widget.parent.resize(560, 100)
        desktop.wait_until(lambda: True)
        with tempfile.TemporaryDirectory() as folder:
            widget.parent.native.grab().save(file := f"{folder}/panel.png")
            panel = Image.open(file).convert("RGB")
        picture = annotated(widget.inputs.case.findings, widget.inputs.case.view)
        picture.thumbnail((700, panel.height))
        page = panel.crop((0, 0, panel.width + picture.width, panel.height))
        page.paste(picture, (panel.width, (panel.height - picture.height) // 2))
        ImageDraw.Draw(page).text((panel.width + 8, 6), "Synthetic sample", "white", font_size=15)
        page.save(ROOT / f"Resources/{name}.png", optimize=True)
        desktop.close_module(widget)
        scene().Clear()


if __name__ == "__main__":
    main()
