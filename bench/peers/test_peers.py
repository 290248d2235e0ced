"""Tests the parts that need neither ACTS nor data."""

import math
import random
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path
from xml.etree import ElementTree

import collisions
import compare_chain
import plot
import programs
import seed_scoring
import solenoid
import tables
import trackml_export


class PeersTest(unittest.TestCase):
    def test_weights_follow_the_challenge(self) -> None:
        self.assertEqual(trackml_export.track_weights(3, 5), [0, 0, 0])
        nine = [round(49 * w, 9) for w in trackml_export.track_weights(9, 5)]
        self.assertEqual(nine, [10, 8, 6, 5, 3, 3, 3, 5, 6])
        for pt, total in ((0.2, 0.2), (1.75, 0.6), (30, 1)):
            self.assertAlmostEqual(sum(trackml_export.track_weights(12, pt)), total)

    def test_seeds_are_scored(self) -> None:
        # Three hits each for: two stiff particles, a soft one, a displaced one, and noise.
        makers = [particle for particle in (1, 2, 3, 4, 0) for _ in range(3)]
        files: dict[str, tuple[str, list[tables.Row]]] = {
            "truth": ("hit_id,particle_id", list(enumerate(makers))),
            "hits": ("hit_id,volume_id,layer_id", [(i, 8, i % 3) for i in range(len(makers))]),
            "particles": (
                "particle_id,vx,vy,px,py,pz",
                [(1, 0, 0, 2, 0, 0), (2, 0, 0, 2, 0, 0), (3, 0, 0, 0.7, 0, 0), (4, 9, 0, 2, 0, 0)],
            ),
            "seeds": (
                "hit_id_1,hit_id_2,hit_id_3",
                [(0, 1, 2), (6, 7, 8), (3, 4, 6), (3, 4, 4), (12, 13, 14)],
            ),
        }
        with tempfile.TemporaryDirectory() as folder:
            for stem, (columns, rows) in files.items():
                tables.write(Path(folder, f"e-{stem}.csv"), columns, rows)
            score = seed_scoring.Truth(Path(folder, "e")).score(Path(folder, "e-seeds.csv"))
        self.assertEqual(score, seed_scoring.SeedScore(5, 3 / 5, [1 / 2, 2 / 3]))

    def test_points_lie_within_the_axes(self) -> None:
        points = [plot.Point("a < b", 0.03, 0.4), plot.Point("c", 10, 1, quoted=True)]
        axes = plot.Axes(points)
        for p in points:
            self.assertTrue(plot.LEFT < axes.x(p.time) < plot.RIGHT)
            self.assertTrue(plot.TOP <= axes.y(p.score) <= plot.BOTTOM)
        self.assertIn("a < b", ElementTree.fromstring(plot.score_against_time(points)).itertext())

    def test_the_field_is_the_built_in_detectors(self) -> None:
        field = tomllib.loads(compare_chain.slanted_trackml())["field"]
        self.assertEqual((field["axis_x"], field["axis_y"]), (solenoid.CENTRE, solenoid.CENTRE))
        for z, row in zip(field["map"]["z"], field["map"]["bz"], strict=True):
            # The last node is close to the winding, where the field is too steep to compare.
            for r, bz in zip(field["map"]["r"][:-1], row, strict=False):
                _, ours = solenoid.radial_and_axial(r, z - solenoid.CENTRE)
                self.assertAlmostEqual(ours, bz, delta=field["uncertainty"], msg=f"{r=}, {z=}")

    def test_the_field_has_no_divergence(self) -> None:
        at = solenoid.radial_and_axial
        for r, z in ((100, 1500), (700, -2500), (1100, 3000)):
            outward = ((r + 1) * at(r + 1, z)[0] - (r - 1) * at(r - 1, z)[0]) / r
            along = at(r, z + 1)[1] - at(r, z - 1)[1]
            self.assertAlmostEqual(outward / along, -1, places=4)

    def test_material_is_slanted_on_every_layer(self) -> None:
        layers = tomllib.loads(compare_chain.slanted_trackml())["layer"]
        self.assertFalse(any(layer.get("fixed_material") for layer in layers))

    def test_a_crossing_is_as_full_as_trackmls(self) -> None:
        columns = collisions.COLUMNS.split(",")
        rows = [
            dict(zip(columns, map(float, map(str, row)), strict=True))
            for row in collisions.particle_rows(random.Random(1))
        ]
        pts = [math.hypot(row["px"], row["py"]) for row in rows]
        self.assertTrue(8000 < len(pts) < 11000)
        self.assertGreaterEqual(min(pts), collisions.PT_MIN)

    def test_a_failed_program_is_reported(self) -> None:
        with self.assertRaisesRegex(programs.BenchError, "failed:\nno luck"):
            programs.run(sys.executable, "-c", "import sys; sys.exit('no luck')")
        with self.assertRaisesRegex(programs.BenchError, "is not installed"):
            programs.run(programs.HERE / "absent")
