"""Train an XGBoost regressor for each stack and axis, from the sets of `sagitta pet export`."""

import argparse
from pathlib import Path

import pandas as pd
import xgboost as xgb


def train(table: Path, args: argparse.Namespace) -> None:
    """Write the two models of one stack's training set."""
    singles = pd.read_csv(table)
    if list(singles.columns[-2:]) != ["axis", "line"]:
        raise ValueError("its last columns are not axis and line")
    settings = {
        "objective": "reg:squarederror",
        "max_depth": args.depth,
        "learning_rate": args.learning_rate,
        "nthread": args.threads,
    }
    for axis in "xy":
        lit = singles[singles["axis"] == axis]
        if lit.empty:
            raise ValueError(f"it has no single with the beam on a line of {axis}")
        # A missing die stays the number -1, which is what the chain gives the model.
        data = xgb.DMatrix(lit.iloc[:, :-2], label=lit["line"], nthread=args.threads)
        model = xgb.train(settings, data, num_boost_round=args.trees)
        path = args.output / f"{table.stem}-{axis}.json"
        partial = path.with_suffix(".partial")
        partial.write_bytes(model.save_raw("json"))
        partial.replace(path)
        print(f"{path}: {len(lit)} singles")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="the folder of training sets")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for models")
    parser.add_argument("--trees", type=int, default=20, help="default 20")
    parser.add_argument("--depth", type=int, default=4, help="default 4")
    parser.add_argument("--learning-rate", type=float, default=0.2, help="default 0.2")
    parser.add_argument("--threads", type=int, default=0, help="default all cores")
    args = parser.parse_args()
    if not (args.trees > 0 and args.depth > 0 and args.learning_rate > 0):
        parser.error("--trees, --depth and --learning-rate must be above 0")
    tables = sorted(args.sets.glob("stack[0-9][0-9][0-9][0-9].csv"))
    if not tables:
        parser.error(f"{args.sets} has no stack0000.csv, which 'sagitta pet export' writes")
    for table in tables:
        try:
            args.output.mkdir(parents=True, exist_ok=True)
            train(table, args)
        except (OSError, ValueError) as error:
            raise SystemExit(f"{table}: {error}") from error


if __name__ == "__main__":
    main()
