"""The measurements as a table node, and a cine's curve as a chart."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray

from radseg.core.findings import Findings
from radseg.core.measurement import Curves
from radseg.export.wording import CURVE_COLOURS, explanation, label, remarks


def show_measurements(node: Any, findings: Findings) -> None:
    found = findings.measurements.values()
    _set_columns(
        node,
        _column(vtkStringArray, "measurement", findings.measurements),
        _column(vtkStringArray, "value", ("" if m.value is None else f"{m.value:.6g}" for m in found)),
        _column(vtkStringArray, "unit", (m.unit for m in found)),
        _column(vtkStringArray, "remarks", map(remarks, found)),
        _column(vtkStringArray, "note", map(explanation, found)),
    )


def show_curves(table: Any, plots: Sequence[Any], chart: Any, curves: Curves, frame_seconds: float | None) -> None:
    frames = sorted({frame for curve in curves.values() for frame in curve})
    time = "seconds" if frame_seconds else "frame"
    columns = (
        _column(vtkDoubleArray, name, (curve.get(f, math.nan) for f in frames)) for name, curve in curves.items()
    )
    _set_columns(table, _column(vtkDoubleArray, time, (f * (frame_seconds or 1) for f in frames)), *columns)
    for number, (plot, name) in enumerate(zip(plots, curves, strict=True)):
        plot.SetName(label(name))
        plot.SetAndObserveTableNodeID(table.GetID())
        plot.SetPlotType(plot.PlotTypeScatter)
        plot.SetXColumnName(time)
        plot.SetYColumnName(name)
        plot.SetColor([part / 255 for part in CURVE_COLOURS[number]])
        chart.SetAndObserveNthPlotSeriesNodeID(number, plot.GetID())
    chart.SetXAxisTitle(label(time))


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
