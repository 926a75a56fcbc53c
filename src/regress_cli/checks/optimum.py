"""Whether the search and the solver reached an optimum, and one that keeps any term."""

from regress_cli.checks.subjects import Fit, Verdict
from regress_cli.errors import Tip
from regress_cli.results.findings import Draft, Finding
from regress_cli.wording import brief, count


def alpha_at_edge(fit: Fit) -> Finding | None:
    assert fit.searched
    best = fit.searched.record.best
    path = fit.searched.record.path_of(best)
    if len(path) < 2 or best.alpha is None or best not in (path[0], path[-1]):
        return None
    opening, is_smallest = f"The best alpha, {brief(best.alpha)},", best == path[0]
    if is_smallest and fit.searched.own_grid:
        message = f"{opening} is as good as zero: no penalty is needed."
        tips = [Tip("Use --model ols.", {"model": "ols"}, ("l1_ratio", "metric", "rule", "search"))]
        return Draft("alpha_at_edge", "note", message, tips=tips)
    if not is_smallest and (fit.searched.own_grid or not best.nonzero):
        message = f"{opening} leaves only the mean: there is no signal."
        advice = "These features do not predict the target."
    else:
        end = "smallest" if is_smallest else "largest"
        message = f"{opening} is the {end} one tried, so a better one may lie beyond it."
        advice = "Widen --alphas, or leave it out for a grid that widens itself."
    return Finding("alpha_at_edge", "warning", message, advice)


def all_terms_zero(fit: Fit) -> Finding | None:
    if not fit.fitted.estimator.lasso_share or fit.fitted.predictor.solution.slopes.any():
        return None
    return Finding(
        "all_terms_zero",
        "warning",
        "The penalty removed every term, so the model predicts a constant.",
        "Cross-validation chose that, so there is no linear signal."
        if fit.searched
        else "The fit needs a lower --alpha, or none.",
    )


def not_converged(fit: Fit) -> Verdict:
    found, estimate, searched = [], fit.fitted.estimate, fit.searched
    if searched and (stopped := sum(not entry.converged for entry in searched.entries)):
        some = f"{count(stopped, 'candidate')} did not converge in some fold"
        if searched.winner.converged:
            found.append(
                Finding("not_converged", "note", f"{some}. The chosen one is not affected.")
            )
        else:
            message = f"{some}, the chosen one among them."
            advice = "Use larger --alphas, or drop features that repeat each other."
            found.append(Finding("not_converged", "warning", message, advice))
    if not estimate.solution.converged:
        message = "The fit stopped short of its optimum."
        advice = (
            "Raise --epochs, or use --solver exact." if estimate.descent else "Try fewer features."
        )
        found.append(Finding("not_converged", "warning", message, advice))
    return Verdict(tuple(found))
