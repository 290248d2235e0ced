"""Times RooFit on a Sagitta model file, and prints JSON. It runs under ROOT's Python."""

import ast
import importlib
import json
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

ROOT: Any = importlib.import_module("ROOT")

CLASSES = {
    "gaussian": "RooGaussian",
    "bifurcated_gaussian": "RooBifurGauss",
    "breit_wigner": "RooBreitWigner",
    "voigtian": "RooVoigtian",
    "crystal_ball": "RooCBShape",
    "argus": "RooArgusBG",
    "exponential": "RooExponential",
    "polynomial": "RooPolynomial",
    "chebyshev": "RooChebychev",
}


def operands(node: ast.expr, operator: type[ast.operator]) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, operator):
        return [*operands(node.left, operator), node.right]
    return [node]


class Model:
    """Sums whose terms each start with a yield or a fraction, and products of shapes."""

    def __init__(self, path: Path) -> None:
        spec = tomllib.loads(path.read_text())
        self.kept: list[Any] = []
        self.observables = [ROOT.RooRealVar(k, k, *v) for k, v in spec["observables"].items()]
        self.named = {v.GetName(): v for v in self.observables}
        self.free = []
        for name, p in spec["parameters"].items():
            if isinstance(p, dict):
                self.named[name] = ROOT.RooRealVar(name, name, p["start"], p["min"], p["max"])
                self.free.append(self.named[name])
            else:
                self.named[name] = ROOT.RooRealVar(name, name, p)
        self.pdf = self.build(ast.parse(f"({spec['model']})", mode="eval").body)

    def make(self, kind: str, *arguments: object) -> object:
        name = f"pdf{len(self.kept)}"
        self.kept.append(getattr(ROOT, kind)(name, name, *arguments))
        return self.kept[-1]

    def build(self, node: ast.expr) -> Any:  # noqa: ANN401 (PyROOT has no types)
        if isinstance(node, ast.Call):
            shape = ast.unparse(node.func)
            x, *rest = (self.named[ast.unparse(a)] for a in node.args)
            series = shape in ("polynomial", "chebyshev")
            return self.make(CLASSES[shape], x, *([rest] if series else rest))
        shapes, coefficients = [], []
        for term in operands(node, ast.Add):
            coefficient, *factors = operands(term, ast.Mult)
            if isinstance(coefficient, ast.Name):  # RooFit implies a last one of (1 - fraction)
                coefficients.append(self.named[coefficient.id])
            built = [self.build(f) for f in factors]
            shapes.append(built[0] if len(built) == 1 else self.make("RooProdPdf", built))
        return self.make("RooAddPdf", shapes, coefficients)


def main(model_path: str, data_path: str, level: str) -> None:
    ROOT.gEnv.SetValue("RooFit.BatchCompute", level)
    ROOT.RooMsgService.instance().setGlobalKillBelow(ROOT.RooFit.WARNING)
    model = Model(Path(model_path))
    data = ROOT.RooDataSet.read(data_path, ROOT.RooArgList(model.observables), "Q")
    nll = model.pdf.createNLL(data, EvalBackend="cpu")
    nll.getVal()
    minimizer = ROOT.RooMinimizer(nll)
    minimizer.setPrintLevel(-1)
    start = time.thread_time()
    minimizer.migrad()
    minimizer.hesse()
    out = {
        "fit_s": time.thread_time() - start,
        "calls": minimizer.evalCounter(),
        "nll": nll.getVal(),
        "version": str(ROOT.gROOT.GetVersion()),
    }
    times = []
    for _ in range(20):
        for p in model.free:
            p.setVal(p.getVal() + 0.01 * p.getError())
        start = time.thread_time()
        nll.getVal()
        times.append(time.thread_time() - start)
    print(json.dumps(out | {"nll_ns": 1e9 * min(times) / data.numEntries()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
