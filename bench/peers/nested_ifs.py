"""Compiles an XGBoost regressor to C in the way that Wassermann et al. (2021) found fastest.

That is nested ifs on integer features, with no test for missing values, and a hint on each branch.
"""

import math

from programs import Json


def statement(tree: Json, node: int) -> str:
    left, right = tree["left_children"][node], tree["right_children"][node]
    value = tree["split_conditions"][node]
    if left < 0:
        return f"return {value:.9e}f;"
    likely = int(tree["sum_hessian"][left] >= tree["sum_hessian"][right])
    test = f"__builtin_expect(x[{tree['split_indices'][node]}] < {math.ceil(value)}, {likely})"
    return f"if ({test}) {{\n{statement(tree, left)}\n}} else {{\n{statement(tree, right)}\n}}"


def source(model: Json) -> str:
    """Defines predict(const int *rows, long count, float *predictions)."""
    learner = model["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    features = learner["learner_model_param"]["num_feature"]
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return "\n".join(
        [
            *(
                f"static float tree{i}(const int *x) {{\n{statement(tree, 0)}\n}}"
                for i, tree in enumerate(trees)
            ),
            "void predict(const int *x, long count, float *predictions) {",
            f"for (long row = 0; row < count; row++, x += {features}) {{",
            f"float sum = {base:.9e}f;",
            *(f"sum += tree{i}(x);" for i in range(len(trees))),
            "predictions[row] = sum;",
            "}}\n",
        ]
    )
