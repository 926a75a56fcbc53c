"""Options that are wrong, or make no sense together, refused before any data is read."""

import codecs
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from regress_cli.design.formula import parse_formula
from regress_cli.errors import UsageError
from regress_cli.spec.request import Request, flag
from regress_cli.wording import listing, quoted
from regress_cli.workflow import settings
from regress_cli.workflow.gates import check_gates

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}

# Whether a rule is broken, and what to say then.
Rule = tuple[object, str]


def checked(request: Request, *, fits: bool) -> Request:
    """`fits` says whether the command is to fit a model, or only to use saved ones."""
    file = request.file
    request = replace(request, file=replace(file, sep=_SEPARATORS.get(file.sep or "", file.sep)))
    _enforce(_ranges(request))
    check_gates(request.gates, request.command)
    _enforce(_fitting(request) if fits else _not_fitting(request))
    if request.scale.scheduler and fits:
        _enforce(_on_a_cluster(request))
    return request


def _enforce(rules: Iterable[Rule]) -> None:
    for broken, message in rules:
        if broken:
            raise UsageError(message)


def _one_of(option: str, value: str | None, *allowed: str) -> Rule:
    choices = listing(allowed, len(allowed), "or")
    return value not in (*allowed, None), f"{option} takes {choices}, not {quoted(value or '')}."


def _ranges(request: Request) -> Iterator[Rule]:
    model, file, predict = request.model, request.file, request.predict
    yield _one_of("--missing", request.columns.missing, "auto", "drop", "mean", "median", "error")
    yield _one_of("--solver", model.solver, "exact", "gd", "sgd")
    yield _one_of("--se", model.se, "classical", "hc0", "hc1", "hc2", "hc3")
    yield _one_of("--metric", request.search.metric, "rmse", "mae")
    yield _one_of("--rule", request.search.rule, "min", "1se")
    yield _one_of("--search", request.search.search, "auto", "grid")
    yield _one_of("--interval-kind", predict.interval_kind, "prediction", "mean")
    yield _one_of("--decimal", file.decimal, ".", ",")
    yield _one_of("--to", request.export.to, "sql", "json")
    shares = {
        "confidence": model.confidence,
        "quantile": model.quantile,
        "interval": predict.interval,
    }
    for name, share in shares.items():
        yield (
            share is not None and not 0 < share < 1,
            f"--{name} must be between 0 and 1, such as 0.9.",
        )
    counts = [
        *(("epochs", model.epochs, 1), ("batch_size", model.batch_size, 1), ("hac", model.hac, 0)),
        *(("skip_rows", file.skip_rows, 0), ("skip_footer", file.skip_footer, 0)),
        *(("jobs", request.scale.jobs, 1), ("vif_threshold", request.diagnose.vif_threshold, 1)),
    ]
    for name, value, least in counts:
        yield value is not None and not value >= least, f"{flag(name)} must be {least} or more."
    yield (
        not 0 <= (request.split.test_size or 0) < 1,
        "--test-size must be from 0 up to 1, such as 0.2.",
    )
    yield not 0 <= request.split.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}."
    yield (
        model.alpha is not None and not settings.is_alpha(model.alpha),
        "--alpha must be above 0. For no penalty, use --model ols.",
    )
    rate = model.learning_rate
    yield rate is not None and not 0 < rate < math.inf, "--learning-rate must be above 0."
    yield (
        file.sep is not None
        and (len(file.sep) != 1 or not file.sep.isascii() or file.sep in '"\r\n\0'),
        "--sep takes one ASCII character, tab or space.",
    )
    yield (
        file.encoding and not _is_encoding(file.encoding),
        f"--encoding: {file.encoding} is unknown.",
    )
    yield (
        file.date_format is not None and not _is_date_format(file.date_format),
        "--date-format takes strptime codes, such as %d/%m/%Y.",
    )
    yield (
        request.output.out and request.output.no_save,
        "--out and --no-save contradict each other.",
    )
    yield request.output.out == "", "--out needs the name of a file."
    yield (
        predict.interval is None and predict.interval_kind == "mean",
        "--interval-kind needs --interval.",
    )
    settings.memory_bytes(request.scale.memory)


def _is_encoding(name: str) -> bool:
    try:
        codecs.getincrementaldecoder(name)
        return isinstance("a".encode(name), bytes)
    except (LookupError, ValueError):
        return False


def _is_date_format(form: str) -> bool:
    try:
        moment = datetime.fromisoformat("2001-02-03T04:05:06Z")
        return "%" in form and bool(datetime.strptime(moment.strftime(form), form))
    except Exception:  # strptime lets a regular expression's own errors through
        return False


def _not_fitting(request: Request) -> Iterator[Rule]:
    allowed = {"target", "confidence"} | ({"weights"} if request.evaluate.equation else set())
    allowed |= {"time"} if request.command == "diagnose" else set()
    idle = [
        flag(name)
        for name in request.changed("columns", "model", "split", "search")
        if name not in allowed
    ]
    yield (
        idle,
        f"{listing(idle)} shapes a new fit. Leave out the MODEL or --equation, and add --target.",
    )


def _fitting(request: Request) -> Iterator[Rule]:
    columns, model, split, search = request.columns, request.model, request.split, request.search
    families = settings.families(request)
    settings.alphas(request)
    leave_one_out = settings.fold_count(request) is None
    kinds = {family.model: family.kind for family in families}
    penalised = [kind.penalised for kind in kinds.values()]
    errors = [flag(name) for name in request.changed("model") if name in ("se", "cluster", "hac")]
    descent = [
        flag(n) for n in request.changed("model") if n in ("learning_rate", "epochs", "batch_size")
    ]
    choosing = [flag(name) for name in request.changed("search") if name != "cv"]
    if columns.formula is not None:
        parse_formula(columns.formula)
    yield (
        not columns.target and columns.formula is None,
        "Name the column to predict with --target.",
    )
    yield (
        columns.formula and columns.features,
        "--formula names the features, so --features cannot.",
    )
    yield (
        columns.formula and columns.degree != "1",
        "With --formula, write poly(x, 2) in place of --degree.",
    )
    yield (
        (model.alpha is not None or search.alphas) and not any(penalised),
        f"{listing(kinds)} has no alpha. Add --model ridge, lasso or elasticnet.",
    )
    yield model.alpha is not None and search.alphas, "Give --alpha or --alphas, not both."
    yield (
        choosing and not settings.needs_search(request),
        f"{listing(choosing)} steers a search, and there is none here.",
    )
    yield model.l1_ratio and "elasticnet" not in kinds, "--l1-ratio is for --model elasticnet."
    yield model.quantile and "quantile" not in kinds, "--quantile is for --model quantile."
    yield (
        model.quantile not in (None, 0.5) and families[1:],
        "--quantile aims away from the middle, so RMSE and MAE cannot choose among candidates.",
    )
    yield (
        columns.reference and all(penalised),
        "A penalised model keeps every label, so it has no --reference.",
    )
    yield errors[1:], f"{listing(errors)} are different standard errors; choose one."
    yield (
        errors and ("ols" not in kinds or model.solver != "exact"),
        f"{listing(errors)} is for OLS with the exact solver.",
    )
    yield descent and model.solver == "exact", f"{listing(descent)} is for --solver gd or sgd."
    yield (
        model.batch_size and model.solver == "gd",
        "--solver gd uses all the rows in each step; --batch-size is for sgd.",
    )
    yield (
        model.solver != "exact" and not all(kind.squared_error for kind in kinds.values()),
        f"--solver {model.solver} is for ols, ridge, lasso and elasticnet only.",
    )
    yield (
        model.solver != "exact" and model.no_scale,
        "Gradient descent needs scaled features, so not --no-scale.",
    )
    yield split.group and split.time, "Split by --group or by --time, not both."
    yield (
        split.test_data is not None and split.test_size,
        "Give --test-data or --test-size, not both.",
    )
    yield (
        leave_one_out and (split.group or split.time),
        "--cv loo would ignore --group and --time; give a number of folds.",
    )


def _on_a_cluster(request: Request) -> Iterator[Rule]:
    robust = [f.model for f in settings.families(request) if not f.kind.squared_error]
    needs = {
        "--missing median": request.columns.missing == "median",
        "--hac": request.model.hac is not None,
        "--cv loo": request.search.cv == "loo",
        f"--solver {request.model.solver}": request.model.solver != "exact",
        f"--model {listing(set(robust))}": robust,
    }
    for option, given in needs.items():
        yield given, f"{option} needs all the rows in one place or in order, so not --scheduler."
