import multiprocessing
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster

from made_up import wrist_png
from radseg.exams.median_nerve.exam import EXAM
from radseg.imaging.sources import Source, find_sources
from radseg.inference.model_files import bundled_model
from radseg.inference.weights import load_network, save_model
from radseg.study.batch import Batch
from radseg.study.planning import plan_cases

NERVE, SCALE = "median-nerve", ("--mm-per-pixel", "0.08")


def start(radseg, *arguments):
    command = [sys.executable, "-m", "radseg", "run", NERVE, *SCALE, "--out", radseg.out, *arguments]
    process, deadline = subprocess.Popen(command), time.monotonic() + 180
    while not list(radseg.out.glob("*/findings.json")):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    return process


def written_at(radseg):
    return {file.parent.name: file.stat().st_mtime_ns for file in radseg.out.glob("*/findings.json")}


def test_a_killed_run_finishes_the_remainder_and_gives_the_same_table(radseg, wrists, tmp_path):
    process = start(radseg, folder := wrists(8))
    process.kill()
    process.wait()
    done = written_at(radseg)
    assert len(done) < 8
    assert radseg.run(NERVE, folder, *SCALE) == 0
    assert done.items() <= written_at(radseg).items()
    resumed, radseg.out = radseg.table(), tmp_path / "unbroken"
    radseg.run(NERVE, folder, *SCALE)
    assert radseg.table() == resumed


def test_a_changed_input_option_or_model_is_noticed(radseg, wrists, tmp_path):
    def run_again(*arguments):
        before = written_at(radseg)
        assert radseg.run(NERVE, folder, *arguments) == 0
        return {name for name, moment in written_at(radseg).items() if moment != before.get(name)}

    folder = wrists(2)
    assert (run_again(*SCALE), run_again(*SCALE)) == ({"w00", "w01"}, set())
    wrist_png(folder / "w01.png", 3, 7.0)
    assert run_again(*SCALE) == {"w01"}
    assert run_again(*SCALE, "--age", 50) == {"w00", "w01"}
    network, about = load_network(bundled_model(NERVE), NERVE)
    network.head.bias.data += 0.5
    save_model(model := tmp_path / "m.safetensors", network, NERVE, about["design"])
    before = radseg.value("CSA", "w00")
    run_again(*SCALE, "--age", 50, "--model", model)
    assert radseg.value("CSA", "w00") > before


class _Crash:
    """Ends the process that unpickles it, as a decoder's fault would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_case_that_ends_its_process_costs_only_itself(wrists, tmp_path, mrml):
    cases = plan_cases(EXAM, find_sources([wrists(3)]).sources, {}, None, {})
    cases[0] = replace(cases[0], sources={"inlet": Source("crash", [_Crash()])})
    outcomes = {one.case: one.status for one in Batch(NERVE, tmp_path).locally(cases, jobs=2)}
    assert outcomes == {"w00": "refused", "w01": "ok", "w02": "ok"}
    assert not multiprocessing.active_children()


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGKILL.")
def test_a_cluster_finishes_the_study_when_a_worker_is_killed(radseg, wrists):
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        process = start(radseg, wrists(12), "--scheduler", cluster.scheduler_address)
        os.kill(victim, signal.SIGKILL)
        assert len(written_at(radseg)) < 12
        assert process.wait(180) == 0
    assert [row["status"] for row in radseg.table() if row["measurement"] == "CSA"] == ["ok"] * 12
