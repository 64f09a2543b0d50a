import re

import pytest

from host import widgets


def exposed_to_python(header):
    """PythonQt sees a class's properties, public slots, signals and Q_INVOKABLE methods."""
    text = re.sub(r"//.*", "", header.read_text())
    blocks = re.findall(r"(?:public slots|signals):(.*?)(?=^\w[\w ]*:$)", text, re.DOTALL | re.MULTILINE)
    methods = re.findall(r"(\w+)\(", "".join(blocks + re.findall(r"Q_INVOKABLE[^(]*\(", text)))
    return set(re.findall(r"Q_PROPERTY\(\S+ (\w+)", text)), set(methods)


@pytest.mark.parametrize("name", ["qMRMLNodeComboBox", "qMRMLSegmentEditorWidget"])
def test_the_stand_ins_have_only_members_that_slicer_exposes(slicer_source, name):
    properties, methods = exposed_to_python(next(slicer_source.rglob(f"{name}.h")))
    stand_in = getattr(widgets, name)
    meta = stand_in.__base__.staticMetaObject
    own_properties = {meta.property(n).name() for n in range(meta.propertyOffset(), meta.propertyCount())}
    own_methods = {member for member in vars(stand_in) if not member.startswith(("_", "staticMeta"))}
    assert own_properties
    assert own_properties <= properties
    assert own_methods <= methods
