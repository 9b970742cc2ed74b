"""The parts of the race that need no peer."""

import json
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from racing.chart import draw_ratios
from racing.engines import Engine, EngineError
from racing.results import Result, geometric_mean
from racing.suite import numbers_in_range, read_cases
from racing.trees import to_numpy_form


class TreeTest(unittest.TestCase):
    def test_nesting_becomes_a_path(self) -> None:
        self.assertEqual(
            to_numpy_form("[0,1],[[1,2],[2,3]->[1,3]]->[0,3]"), ("ac,cd,db->ab", [[1, 2], [0, 1]])
        )

    def test_a_label_used_again_after_its_sum_gets_another_letter(self) -> None:
        self.assertEqual(to_numpy_form("[[0,1]->[0]],[1],[]->[0,1]"), ("ac,b,->ab", None))


class SuiteTest(unittest.TestCase):
    def test_filtered_sweeps_become_cases(self) -> None:
        swept = {"name": "dot", "expr": "ij,ij", "dims": {"i": {"from": 2, "to": 4, "step": 2}, "j": 3}}
        with tempfile.TemporaryDirectory() as folder:
            suite = Path(folder, "suite.json")
            suite.write_text(json.dumps({"cases": [swept, {"expr": "ii"}]}))
            cases = list(read_cases(suite, ["d*"]))
        self.assertEqual([case.name for case in cases], ["dot i=2", "dot i=4"])
        self.assertEqual(cases[1].spec["dims"], {"i": 4, "j": 3})

    def test_ties_factors_and_settings_are_swept_as_by_mlc_bench(self) -> None:
        dims = {"i,j": {"from": 1, "to": 4, "factor": 1.4142}}
        swept = {"name": "dot", "expr": "ij,ij", "dims": dims, "dtype": ["f64"], "threads": [1, 2]}
        with tempfile.TemporaryDirectory() as folder:
            suite = Path(folder, "suite.json")
            suite.write_text(json.dumps({"cases": [swept]}))
            cases = list(read_cases(suite, []))
            overridden = list(read_cases(suite, [], threads=3))
        self.assertEqual(len(cases), 8)
        self.assertEqual(cases[-1].name, "dot i=j=4 dtype=f64 threads=2")
        self.assertEqual(cases[-1].spec, swept | {"dims": {"i,j": 4}, "dtype": "f64", "threads": 2})
        self.assertEqual([case.spec["threads"] for case in overridden], [3, 3, 3, 3])

    def test_a_range_that_never_ends_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "factor"):
            numbers_in_range({"from": 1, "to": 8, "factor": 1})


class EngineTest(unittest.TestCase):
    def time_program(self, program: str, timeout: float | None = None) -> float:
        with tempfile.TemporaryDirectory() as folder:
            engine = Engine("other", [sys.executable, "-c", program], timeout)
            return engine.time({"threads": 1}, Path(folder))

    def test_the_report_is_the_last_line(self) -> None:
        self.assertEqual(self.time_program("""print('hello\\n{"seconds": {"median": 0.5}}')"""), 0.5)

    def test_a_failure_gives_its_reason(self) -> None:
        with self.assertRaisesRegex(EngineError, "no complex types"):
            self.time_program("raise SystemExit('no complex types')")

    def test_an_engine_that_never_ends_is_stopped(self) -> None:
        with self.assertRaisesRegex(EngineError, "more than 0.1 s"):
            self.time_program("import signal; signal.pause()", timeout=0.1)


class ResultTest(unittest.TestCase):
    def test_ratios_are_to_the_best_peer(self) -> None:
        results = [
            Result("suite", "<b>", 2, seconds={"mlc": 1, "numpy": 9, "jax": 8}),
            Result("suite", "slow", 2, seconds={"mlc": 2, "numpy": 1}),
            Result("suite", "failed", 2, seconds={"numpy": 1}),
        ]
        self.assertEqual([result.ratio for result in results], [8, 0.5, None])
        self.assertAlmostEqual(geometric_mean(results) or 0, 2)
        self.assertIn("<b>", ElementTree.fromstring(draw_ratios(results, "a CPU")).itertext())

    def test_a_disagreement_makes_a_result_unsound(self) -> None:
        self.assertFalse(
            Result("suite", "case", 2, seconds={"mlc": 1, "jax": 1}, disagreeing=["jax"]).is_sound
        )

    def test_a_peer_that_disagrees_is_never_the_best(self) -> None:
        seconds = {"mlc": 26.0, "tblis": 1.0, "numpy": 52.0, "jax": 105.0}
        result = Result("suite", "case", 2, seconds=seconds, disagreeing=["tblis"])
        self.assertEqual((result.best_peer, result.ratio), ("numpy", 2))
        contenders = [peer for peer in ("tblis", "numpy", "jax", "torch") if result.is_contender(peer)]
        self.assertEqual(contenders, ["numpy", "torch"])
        self.assertIn("numpy", ElementTree.fromstring(draw_ratios([result], "a CPU")).itertext())
