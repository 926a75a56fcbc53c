"""What filling gaps does to a fit's standard errors."""

from regress_cli.errors import Tip
from regress_cli.estimators.fitting import Fitted
from regress_cli.results.findings import Draft, Finding, severity

_COMPLETE_ROWS = Tip("For a fit to the complete rows, use --missing drop.", {"missing": "drop"})


def with_consequence(finding: Finding, fitted: Fitted) -> Finding:
    """Any other finding is as it was."""
    task, is_tested = fitted.problem.task, fitted.estimate.inference is not None
    if finding.code != "gaps_filled" or not is_tested or not isinstance(finding, Draft):
        return finding
    if task.untested:
        matters = task.covariance.name != "classical" or finding.severity == "warning"
        advice = "So there are no standard errors or p-values: they would be biased."
    else:
        matters = True
        advice = "That biases the standard errors: a feature with no effect can look significant."
    tips = (*finding.tips, _COMPLETE_ROWS)
    return finding.replace(severity=severity(matters), advice=advice, tips=tips)
