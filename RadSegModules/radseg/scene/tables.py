"""The measurements as a table node, and a cine's curve as a chart."""

from collections.abc import Iterable, Sequence
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray

from radseg.core.findings import Findings
from radseg.export.wording import explanation, remarks


def show_measurements(node: Any, findings: Findings) -> None:
    found = findings.measurements.values()
    _set_columns(
        node,
        _column(vtkStringArray, "measurement", findings.measurements),
        _column(
            vtkStringArray, "value", ("" if m.value is None else f"{m.value:.6g}" for m in found)
        ),
        _column(vtkStringArray, "unit", (m.unit for m in found)),
        _column(vtkStringArray, "remarks", map(remarks, found)),
        _column(vtkStringArray, "note", map(explanation, found)),
    )


def show_curve(
    table: Any, series: Any, chart: Any, name: str, curve: Sequence[tuple[int, float]]
) -> None:
    frames, values = zip(*curve, strict=True)
    _set_columns(
        table, _column(vtkDoubleArray, "frame", frames), _column(vtkDoubleArray, name, values)
    )
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(series.PlotTypeScatter)
    series.SetXColumnName("frame")
    series.SetYColumnName(name)
    chart.SetAndObservePlotSeriesNodeID(series.GetID())
    chart.SetXAxisTitle("Frame")
    chart.SetYAxisTitle(name)


def _column(kind: Any, name: str, values: Iterable[Any]) -> Any:
    column = kind()
    column.SetName(name)
    for value in values:
        column.InsertNextValue(value)
    return column


def _set_columns(node: Any, *columns: Any) -> None:
    was_modifying = node.StartModify()
    node.RemoveAllColumns()
    for column in columns:
        node.AddColumn(column)
    node.SetLocked(True)
    node.EndModify(was_modifying)
