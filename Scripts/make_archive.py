#!/usr/bin/env python3
"""Build the archive that Slicer's Extensions Manager takes with "Install from file". No build tree is needed."""

import argparse
import re
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def listed_files() -> list[str]:
    text = (ROOT / "RadSegModules/CMakeLists.txt").read_text("utf-8")
    return sorted(set(re.findall(r"(?<=\s)[\w/-]+\.(?:py|png|md|npz|safetensors)\b", text)))


def description() -> str:
    settings = dict(re.findall(r'set\(EXTENSION_(\w+) "(.*)"\)', (ROOT / "CMakeLists.txt").read_text("utf-8")))
    fields = {"scm": "NA", "scmurl": "NA", "category": "Quantification", "enabled": "1", **settings}
    return "".join(f"{key.lower()} {value}\n" for key, value in fields.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="the .zip file to write")
    parser.add_argument("--slicer", default="5.12", help="Slicer's major and minor version")
    parser.add_argument("--macos-revision", help="for macOS only: the value of slicer.app.revision")
    call = parser.parse_args()
    top = f"RadSeg/Slicer.app/Contents/Extensions-{call.macos_revision}/RadSeg" if call.macos_revision else "RadSeg"
    modules = f"{top}/lib/Slicer-{call.slicer}/qt-scripted-modules"
    with zipfile.ZipFile(call.archive, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("RadSeg")
        archive.writestr(f"{top}/share/Slicer-{call.slicer}/RadSeg.s4ext", description())
        archive.write(ROOT / "LICENSE", f"{top}/LICENSE")
        archive.write(ROOT / "Scripts/run_headless.py", f"{modules}/Scripts/run_headless.py")
        for name in listed_files():
            archive.write(ROOT / "RadSegModules" / name, f"{modules}/{name}")


if __name__ == "__main__":
    main()
