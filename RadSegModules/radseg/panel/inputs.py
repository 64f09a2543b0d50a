"""The input section: the images, and what the user knows about the case."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt

from radseg.core.options import Option
from radseg.export.wording import label
from radseg.imaging.sources import only_source
from radseg.panel import controls
from radseg.scene import ExamLogic
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import add_image

_TYPED_FOR_AN_IMAGE = ("slice", "relaxed_frame")
_OF_THE_MODEL = ("method", "device", "model")
_FOLDED = ("sex", *_OF_THE_MODEL)


class Inputs:
    def __init__(self, layout: Any, logic: ExamLogic, on_image: Callable[[], None]) -> None:
        self._logic, self._on_image, exam = logic, on_image, logic.exam
        _, form = controls.section(layout, "Input")
        self.image = controls.volume_selector("The image to analyse.", optional=False)
        self.image.connect("currentNodeChanged(vtkMRMLNode*)", controls.action(self._selected))
        form.addRow("Image", self.image)
        self.open = controls.button("Open file…", "Read a file as the command line does.", self._open)
        self.sample = controls.button(
            "Load sample", "Load a synthetic example.", lambda: self.select(logic.load_sample())
        )
        form.addRow("", controls.row(self.open, self.sample))
        self.role = controls.choices([(label(role), role) for role in exam.roles], "What that image shows.")
        self.others = {}
        if len(exam.roles) > 1:
            form.addRow("It shows", self.role)
            _, further = controls.section(layout, "Further images", folded=True)
            for role in exam.roles[1:]:
                tip = f"Optional: the {role} image of the same patient and side."
                self.others[role] = controls.volume_selector(tip, optional=True)
                further.addRow(label(role), self.others[role])
        options = {option.name: option for option in exam.options}
        self.fields: dict[str, Any] = {}
        self._add_field(form, options["age"])
        self.options_box, more = controls.section(layout, "Options", folded=True)
        for option in (
            *exam.own_options,
            *(o for o in exam.image_options if o.name in _TYPED_FOR_AN_IMAGE),
            *(options[name] for name in _FOLDED),
        ):
            if len(option.choices) != 1 and not any(option.name in clicks for clicks in exam.classical.values()):
                self._add_field(more, option)

    @property
    def volume(self) -> Any:
        return self.image.currentNode()

    @property
    def case(self) -> SceneCase | None:
        return self._logic.case_of(self.volume)

    def select(self, volume: Any) -> None:
        self.image.setCurrentNode(volume)

    def open_case(self) -> SceneCase:
        return self._logic.open(self.volume, **self.hints())

    def hints(self) -> dict[str, Any]:
        """What the controls say, and the clicks and picks on the images that are still chosen."""
        role, case = self.role.itemData(self.role.currentIndex), self.case
        others = {name: selector.currentNode() for name, selector in self.others.items()}
        volumes = {**others, role: self.volume}
        before = case.findings.case.given if case else {}
        changed = tuple(f"{name}_" for name in before if case and case.volume(name) is not volumes.get(name))
        kept = {n: v for n, v in case.findings.case.hints.items() if not n.startswith(changed)} if case else {}
        typed = {name: self._typed(name) for name in self.fields}
        return {**kept, **typed, **others, "role": role}

    def model_hints(self) -> dict[str, Any]:
        """What holds for any patient."""
        return {name: self._typed(name) for name in _OF_THE_MODEL if name in self.fields}

    def show_case(self) -> None:
        """Another image has other facts: one patient's age must not carry over to the next."""
        case = self.case
        hints = case.findings.case.hints if case else {}
        for name, field in self.fields.items():
            if name in ("device", "model"):
                continue
            with controls.quietly(field):
                value = hints.get(name)
                if field.inherits("QComboBox"):
                    field.currentIndex = max(field.findData(value or ""), 0)
                else:
                    field.text = "" if value is None else f"{value:g}"
        stored_age = case.findings.case.in_the_files("age") if case else None
        self.fields["age"].placeholderText = "years" if stored_age is None else f"{stored_age:g}, from the file"
        role = case.findings.case.role if case else self._logic.exam.roles[0]
        self.role.currentIndex = self.role.findData(role)
        for name, selector in self.others.items():
            selector.setCurrentNode(case.volume(name) if case and name != role else None)

    def _selected(self) -> None:
        """The selector takes the scene's first volume as soon as it is added, before it has any pixels."""
        volume = self.volume

        def loaded(*_: Any) -> None:
            volume.RemoveObserver(tag)
            self._on_image()

        if volume is not None and volume.GetImageData() is None:
            tag = volume.AddObserver(volume.ImageDataModifiedEvent, loaded)
        self._on_image()

    def _add_field(self, form: Any, option: Option) -> None:
        tip, changed = label(option.help) + ".", controls.action(lambda: self._tell(option.name))
        if option.choices:
            field = controls.choices([("", ""), *((label(one), one) for one in option.choices)], tip)
            field.currentIndexChanged.connect(changed)
        else:
            field = controls.text_field("", tip)
            field.editingFinished.connect(changed)
        self.fields[option.name] = field
        form.addRow(label(option.name), field)

    def _typed(self, name: str) -> str | None:
        field = self.fields[name]
        text = field.itemData(field.currentIndex) if field.inherits("QComboBox") else field.text
        return str(text).strip() or None

    def _tell(self, name: str) -> None:
        if self.case:
            self.case.tell(**{name: self._typed(name)})

    def _open(self) -> None:
        path = qt.QFileDialog.getOpenFileName(None, "Open an image")
        if path:
            source = only_source(Path(path))
            self.select(add_image(source.read(), source.name, source.paths))
