"""Writes ACTS's tracks as Sagitta's result files, so that one validation judges both."""

import math
from pathlib import Path

import acts
import acts.examples

import tables
from acts_simulation import QUIET
from trackml_export import hit_id

COLUMNS = (
    "event_id,track_id,q,pt,eta,phi,d0,z0,"
    "sigma_d0,sigma_z0,sigma_phi,sigma_eta,sigma_q_over_pt,chi2,ndf,nhits"
)
D0, Z0, PHI, THETA, Q_OVER_P = range(5)


def hits_on(track: acts.examples.ConstTrackProxy) -> list[int]:
    link = acts.examples.IndexSourceLink.fromSourceLink
    return [
        hit_id(link(state.uncalibratedSourceLink).index())
        for state in track.trackStatesReversed
        if state.typeFlags.isMeasurement
    ]


def fit_columns(track: acts.examples.ConstTrackProxy) -> tables.Row:
    """The perigee parameters and their errors, with theta and q/p turned into eta and q/pT."""
    cov = track.covariance
    sin, cos = math.sin(track.theta), math.cos(track.theta)
    q_over_pt = track.qOverP / sin
    by_theta, by_q_over_p = -q_over_pt * cos / sin, 1 / sin
    variances = (
        cov[D0, D0],
        cov[Z0, Z0],
        cov[PHI, PHI],
        cov[THETA, THETA] / sin**2,
        by_theta**2 * cov[THETA, THETA]
        + 2 * by_theta * by_q_over_p * cov[THETA, Q_OVER_P]
        + by_q_over_p**2 * cov[Q_OVER_P, Q_OVER_P],
    )
    return (
        1 if q_over_pt > 0 else -1,
        1 / abs(q_over_pt),
        math.asinh(cos / sin),
        track.phi,
        track.loc0,
        track.loc1,
        # Rounding can leave a variance negative. An error of 0 gives that track no pull.
        *(math.sqrt(max(v, 0)) for v in variances),
        track.chi2,
        track.nDoF,
    )


class Writer(acts.examples.IAlgorithm):  # type: ignore[misc]
    """Writes each event's assignments and tracks."""

    def __init__(self, tracks: str, folder: Path) -> None:
        super().__init__("ResultWriter", QUIET)
        self.folder = folder
        self.tracks = acts.examples.ReadDataHandle(
            self, acts.examples.ConstTrackContainer, "tracks"
        )
        self.tracks.initialize(tracks)
        self.measurements = acts.examples.ReadDataHandle(
            self, acts.examples.MeasurementContainer, "measurements"
        )
        self.measurements.initialize("measurements")

    def execute(self, context: acts.examples.AlgorithmContext) -> acts.examples.ProcessCode:
        event = context.eventNumber
        owner = dict.fromkeys(map(hit_id, range(len(self.measurements(context.eventStore)))), 0)
        rows: list[tables.Row] = []
        # An assignment gives a hit to one track, so a shared hit goes to the longer, better one.
        tracks = sorted(self.tracks(context.eventStore), key=lambda t: (-t.nMeasurements, t.chi2))
        for track in tracks:
            if hits := [hit for hit in hits_on(track) if not owner[hit]]:
                number = len(rows) + 1
                owner.update(dict.fromkeys(hits, number))
                rows.append((event, number, *fit_columns(track), len(hits)))
        tables.write(tables.event_file(self.folder, event, "tracks"), COLUMNS, rows)
        tables.write(
            tables.event_file(self.folder, event, "assignments"),
            "event_id,hit_id,track_id",
            ((event, hit, number) for hit, number in owner.items()),
        )
        return acts.examples.ProcessCode.SUCCESS
