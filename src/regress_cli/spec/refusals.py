"""Options that make no sense together, refused before any data is read."""

from collections.abc import Iterator
from itertools import chain

from regress_cli.errors import UsageError
from regress_cli.spec.kinds import KINDS
from regress_cli.spec.spec import OPTIONS, Spec
from regress_cli.wording import listing

# Whether a rule is broken, and what to say then.
Rule = tuple[object, str]

_OF_A_FIT = ("columns", "rows", "model", "solver", "covariance", "split", "search")
_EXCLUSIVE = (("out", "no_save"), ("alpha", "alphas"), ("group", "time"), ("formula", "features"))


def refuse_conflicts(spec: Spec, *, fits: bool) -> None:
    """`fits` says whether the command is to fit a model, or only to use saved ones."""
    of_a_fit = chain(
        _of_a_family(spec),
        _of_absorbed_effects(spec),
        _of_a_gam(spec),
        _of_a_fit(spec),
        _on_a_cluster(spec),
    )
    rules = of_a_fit if fits else _without_a_fit(spec)
    for broken, message in rules:
        if broken:
            raise UsageError(message)


def _flags(spec: Spec, *names: str) -> list[str]:
    """Those of these options that were given."""
    return [each.flag for each in OPTIONS if each.name in names and each.name in spec.given]


def _without_a_fit(spec: Spec) -> Iterator[Rule]:
    useful = {*spec.usage.for_saved, *(["weights", "family"] if spec.rules.equation else [])}
    if spec.split.time and any("lag" in text for text in spec.rules.equation):
        useful |= {"time", "series"}
    idle = _flags(spec, *{each.name for each in OPTIONS if each.group in _OF_A_FIT} - useful)
    advice = "Leave out the MODEL or --equation, and add --target."
    yield idle, f"{listing(idle)} {'shape' if len(idle) > 1 else 'shapes'} a new fit. {advice}"
    has_kind = "interval_kind" in spec.given
    yield has_kind and not spec.prediction.interval, "--interval-kind needs --interval."


def _of_a_fit(spec: Spec) -> Iterator[Rule]:
    columns, model, split, solver = spec.columns, spec.model, spec.split, spec.solver
    kinds = [estimator.kind for estimator in spec.estimators]
    penalised = [kind.penalised for kind in kinds]
    lists = {"--model": model.model, "--degree": columns.degree, "--l1-ratio": model.l1_ratio}
    for flag, values in lists.items():
        too_many = len(values) > 1 and not spec.usage.compares
        yield too_many, f"{flag} takes one value here. Compare several with regress tune."
    for pair in _EXCLUSIVE:
        flags = _flags(spec, *pair)
        yield len(flags) > 1, f"Give {listing(flags, last='or')}, not both."
    yield (
        not columns.target and columns.formula is None,
        "Name the column to predict with --target.",
    )
    yield (
        columns.formula and columns.degree != (1,),
        "With --formula, write poly(x, 2) in place of --degree.",
    )
    yield (
        _flags(spec, "alpha", "alphas") and not any(kind.has_alpha for kind in kinds),
        f"{listing(model.model)} has no alpha. Add --model ridge, lasso or elasticnet.",
    )
    steering = _flags(spec, "alphas", "metric", "rule", "search")
    yield (
        steering and not spec.searches,
        f"{listing(steering)} steers a search, and there is none here.",
    )
    yield (
        "l1_ratio" in spec.given and not any(kind.mixes_penalties for kind in kinds),
        "--l1-ratio is for --model elasticnet.",
    )
    yield (
        "quantile" in spec.given and all(kind.predicts_mean for kind in kinds),
        "--quantile is for --model quantile.",
    )
    yield (
        model.quantile != 0.5 and len(kinds) > 1 and spec.metric != "pinball",
        "--quantile aims away from the middle, so only --metric pinball can choose a candidate.",
    )
    yield (
        columns.reference and all(penalised),
        "A penalised model keeps every label, so it has no --reference.",
    )
    in_time = _flags(spec, "series", "season")
    yield in_time and not split.time, f"{listing(in_time)} needs --time."

    errors = _flags(spec, "se", "cluster", "hac")
    yield len(errors) > 1, f"{listing(errors)} are different standard errors; choose one."
    yield (
        errors and (not any(kind.is_classical for kind in kinds) or solver.descends),
        f"{listing(errors)} is for OLS, or a --family with no penalty, by the exact solver.",
    )
    descent = _flags(spec, "learning_rate", "epochs", "batch_size")
    yield descent and not solver.descends, f"{listing(descent)} is for --solver gd or sgd."
    yield (
        "batch_size" in spec.given and solver.solver == "gd",
        "--solver gd uses all the rows in each step; --batch-size is for sgd.",
    )
    yield (
        solver.descends and not all(kind.squared_error for kind in kinds),
        f"--solver {solver.solver} is for ols, ridge, lasso and elasticnet only.",
    )
    yield (
        solver.descends and model.no_scale,
        "Gradient descent needs scaled features, so not --no-scale.",
    )
    yield (
        split.test_data is not None and split.test_size,
        "Give --test-data or --test-size, not both.",
    )
    yield (
        spec.search.leaves_one_out and (split.group or split.time),
        "--cv loo would ignore --group and --time; give a number of folds.",
    )


def _of_a_family(spec: Spec) -> Iterator[Rule]:
    family, metric = spec.model.family, spec.search.metric
    if family != "gaussian":
        own = [name for name in spec.model.model if not KINDS[name].squared_error]
        yield own, f"--model {listing(own)} has a loss of its own, so it takes no --family."
        yield spec.model.log_target, f"--family {family} has its own link, so not --log-target."
        yield spec.solver.descends, f"--family {family} is fitted by the exact solver only."
    yield (
        spec.columns.exposure and family not in ("poisson", "gamma"),
        "--exposure is for --family poisson or gamma.",
    )
    yield metric == "auc" and family != "binomial", "--metric auc is for --family binomial."
    yield metric == "pinball" and not spec.quantile, "--metric pinball is for --model quantile."
    yield (
        metric in ("auc", "d2") and spec.search.leaves_one_out,
        f"One row has no {metric}, so not --cv loo.",
    )


def _of_absorbed_effects(spec: Spec) -> Iterator[Rule]:
    if not spec.columns.absorbed:
        return
    instead = "For any other model, name the columns in --categorical."
    yield (
        spec.model.model != ("ols",) or spec.model.family not in ("gaussian", "poisson"),
        f"Only --model ols absorbs effects, alone or with --family poisson. {instead}",
    )
    yield spec.solver.descends, f"Only the exact solver absorbs effects. {instead}"


def _of_a_gam(spec: Spec) -> Iterator[Rule]:
    has_gam = "gam" in spec.model.model
    yield "pairs" in spec.given and not has_gam, "--pairs is for --model gam."
    yield has_gam and spec.solver.descends, "--model gam is fitted by the exact solver only."
    yield has_gam and spec.model.no_intercept, "--model gam always has an intercept."
    idle = _flags(spec, "no_scale", *(["degree"] if spec.columns.degree != (1,) else []))
    yield (
        idle and spec.learns_terms,
        f"--model gam finds its own curves and penalties, so it takes no {listing(idle)}.",
    )


def _on_a_cluster(spec: Spec) -> Iterator[Rule]:
    needs_rows = {
        "--missing median": spec.columns.missing == "median",
        "--hac": "hac" in spec.given,
        "--cv loo": spec.search.leaves_one_out,
        f"--solver {spec.solver.solver}": spec.solver.descends,
        **{f"--model {each.model}": each.kind.needs_rows_in_memory for each in spec.estimators},
    }
    for option, given in needs_rows.items():
        yield (
            given and spec.scale.scheduler,
            f"{option} needs all the rows in one place or in order, so not --scheduler.",
        )


def idle_options(spec: Spec) -> Iterator[str]:
    """Options that are already met, or have nothing to act on. They do no harm, so are noted."""
    if "memory" in spec.given and spec.scale.scheduler:
        yield "--memory has no effect on a cluster, whose workers have limits of their own."
    elif "memory" in spec.given and spec.command == "predict":
        yield "--memory has no effect on predict, which keeps no rows."
    if spec.split.refit and spec.split.test_size == 0 and spec.split.test_data is None:
        yield "--refit has no effect with --test-size 0: every row trains already."
    is_classical = spec.estimators[0].kind.is_classical and not spec.solver.descends
    has_folds = spec.cross_validates or not is_classical
    holds_none_out = spec.split.test_size == 0 or spec.split.test_data is not None
    in_order = spec.split.time or (holds_none_out and not has_folds)
    if "seed" in spec.given and in_order and spec.solver.solver != "sgd":
        yield "--seed has no effect on the fit, since no rows are drawn at random."
