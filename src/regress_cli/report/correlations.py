"""The correlations among the numeric features and the target."""

import numpy as np

from regress_cli.checks.collinearity import own_columns
from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.summary import Summary
from regress_cli.linalg.vif import correlation_matrix

# Past this many features, those that follow the target most closely.
_MOST_FEATURES = 100


def correlations(
    design: Design, summary: Summary, response: Response
) -> dict[str, dict[str, float | None]]:
    numeric, summary = {each.name for each in design.numeric_inputs}, summary.dense
    effects = own_columns(design).items()
    terms = np.array(
        [own[0] for name, own in effects if name in numeric and len(own) == 1], np.intp
    )
    strength = np.nan_to_num(
        ratio(abs(summary.factor[:, -1] @ summary.factor[:, terms]), summary.sd[terms])
    )
    kept = np.sort(terms[np.argsort(-strength, kind="stable")[:_MOST_FEATURES]]).tolist()
    names = list(map(design.name_at, kept))
    rate = f"{response.target}/{response.exposure}" if response.exposure else response.target
    names.append(response.label if response.is_gaussian else rate)
    matrix = correlation_matrix(summary.select([*kept, design.dense_width])).tolist()
    return {
        name: dict(zip(names, map(finite, row), strict=True))
        for name, row in zip(names, matrix, strict=True)
    }
