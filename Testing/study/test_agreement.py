import json

import numpy as np
import pandas
import pingouin
import pytest
import SimpleITK
from PIL import Image as Pillow
from pypdf import PdfReader

from made_up import film
from radseg.core.annotation import Annotation, Mask, Point, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.temporal_bone.exam import EXAM as EAR
from radseg.imaging.image import Calibration, Image
from radseg.study.agreement import overlap, statistics


@pytest.mark.parametrize("seed", range(3))
def test_the_statistics_equal_pingouins(seed):
    random = np.random.default_rng(seed)
    pairs = random.normal(10, 2, (25, 1)) + random.normal((0, 0.5 * seed), 1, (25, 2))
    long = pandas.DataFrame({"case": np.arange(50) // 2, "reader": np.arange(50) % 2, "value": pairs.ravel()})
    theirs = pingouin.intraclass_corr(long, "case", "reader", "value").iloc[1]
    assert statistics.icc(pairs) == pytest.approx((theirs["ICC"], *theirs.iloc[-1]), abs=0.0051)
    ranked = pingouin.corr(*pairs.T, method="spearman").iloc[0]
    assert statistics.spearman(pairs).value == pytest.approx(ranked["r"])
    assert statistics.spearman(pairs)[1:] == pytest.approx(ranked.iloc[2], abs=0.08)  # Theirs is Pearson's variance.
    bias = pingouin.ttest(*pairs.T, paired=True).filter(like="CI95").iloc[0, 0]
    differences = pairs[:, 0] - pairs[:, 1]
    assert statistics.mean(differences)[1:] == pytest.approx(bias, abs=0.0051)
    drawn = pingouin.plot_blandaltman(*pairs.T).lines[-3:]
    ours = [differences.mean(), *(limit.value for limit in statistics.limits_of_agreement(differences))]
    assert sorted(ours) == pytest.approx(sorted(line.get_ydata()[0] for line in drawn))


def test_overlap_and_distances_equal_simpleitks():
    k, j, i = np.indices((30, 40, 40))
    balls = [(k - 14) ** 2 + (j - at) ** 2 + (i - 20) ** 2 < radius**2 for at, radius in ((18, 9), (22, 7))]
    grid = np.diag((0.3, 0.3, 0.5, 1))
    case = Case("a", {"head": Image(np.zeros((1, 30, 40, 40)), grid, Calibration((0.3, 0.3), "test"))})
    sheets = (
        Sheet({"left_A_end": Point(np.array((0, 3.0 * n, 4.0 * n)))}, masks={"left_cochlea": Mask(ball, grid)})
        for n, ball in enumerate(balls)
    )
    found = {
        s: v for _, s, v in overlap.marks_apart(*(Findings(EAR, case, Annotation({View("head"): s})) for s in sheets))
    }
    images = [SimpleITK.GetImageFromArray(ball.astype(np.uint8)) for ball in balls]
    for image in images:
        image.SetSpacing((0.3, 0.3, 0.5))
    shared, apart = SimpleITK.LabelOverlapMeasuresImageFilter(), SimpleITK.HausdorffDistanceImageFilter()
    shared.Execute(*images)
    apart.Execute(*images)
    borders = [SimpleITK.BinaryContour(image) for image in images]
    maps = [SimpleITK.SignedMaurerDistanceMap(b, squaredDistance=False, useImageSpacing=True) for b in borders[::-1]]
    each = [
        SimpleITK.GetArrayFromImage(m)[SimpleITK.GetArrayFromImage(b) > 0] for m, b in zip(maps, borders, strict=True)
    ]
    expected = {
        overlap.DICE: shared.GetDiceCoefficient(),
        overlap.IOU: shared.GetJaccardCoefficient(),
        overlap.HAUSDORFF: apart.GetHausdorffDistance(),
        overlap.HAUSDORFF_95: max(np.percentile(np.abs(one), 95) for one in each),
        overlap.SURFACE: np.abs(np.concatenate(each)).mean(),
        overlap.POINT: 5,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-3)


def statistic(radseg, name, kind):
    return next(
        row for row in radseg.table("../agreement/agreement.csv") if (row["name"], row["statistic"]) == (name, kind)
    )


@pytest.mark.parametrize(
    ("header", "line"),
    [("\ufeffReadings;\n\nFile;CSA (mm²)", "{}.PNG;{}"), ("case;measurement;value;unit", "{};csa;{};mm2")],
)
def test_a_table_of_manual_readings_gives_the_bias_and_counts_what_was_missed(radseg, wrists, tmp_path, header, line):
    (wrists(4) / "w03.png").write_bytes(b"")
    radseg.run("median-nerve", tmp_path / "in", "--mm-per-pixel", 0.08)
    readings = {f"w0{n}": radseg.value("CSA", f"w0{n}") - 0.5 * n for n in range(3)} | {"w03": 9, "elsewhere": 8}
    lines = (line.format(name, str(value).replace(".", ",")) for name, value in readings.items())
    (table := tmp_path / "manual.csv").write_text("\n".join((header, *lines)), "utf-8")
    assert radseg("compare", radseg.out, table, "--out", tmp_path / "agreement") == 0
    bias = statistic(radseg, "CSA", "Bias")
    assert (float(bias["value"]), bias["n"], bias["missed"]) == (pytest.approx(0.5), "3", "1")
    table.write_text(table.read_text("utf-8").replace("mm", "cm"), "utf-8")
    assert radseg("compare", radseg.out, table, "--out", tmp_path / "other") == 2


def test_an_imported_atlas_is_a_reference_for_a_run(radseg, tmp_path):
    for folder in ("datasets-PNG", "datasets-JSON"):
        (tmp_path / "csxa" / folder).mkdir(parents=True)
    for seed in (1, 2):
        Pillow.fromarray(film(seed).picture).save(tmp_path / f"csxa/datasets-PNG/000{seed}.png")
        corners = ("top right", "top left", "bottom left", "bottom right")
        shapes = [
            {"label": f"{level} {corner}", "points": [(at + 0.5).tolist()]}
            for level in ("C3", "C4")
            for corner, at in zip(corners, film(seed).labels.outlines[level][::2], strict=True)
        ]
        (tmp_path / f"csxa/datasets-JSON/000{seed}.json").write_text(json.dumps({"shapes": shapes}))
    assert radseg("import", "csxa", tmp_path / "csxa", "--out", tmp_path / "atlas") == 0
    radseg.run("spine-shape", tmp_path / "csxa", "--mm-per-pixel", film(1).mm_per_pixel)
    assert radseg("compare", radseg.out, tmp_path / "atlas", "--out", tmp_path / "agreement") == 0
    assert 0 < float(statistic(radseg, "C4_anterior_inferior", overlap.POINT)["value"]) < 1.5
    assert 0.85 < float(statistic(radseg, "C3", "Dice")["value"]) < 1
    (page,) = PdfReader(tmp_path / "agreement/agreement.pdf").pages
    assert "2 cases" in page.extract_text()
