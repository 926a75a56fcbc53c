"""Each command: what it is for, and which paths and options it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_FITTING = (
    *("columns", "rows", "model", "solver", "covariance", "split", "search"),
    *("output", "gates", "file", "scale"),
)
_SAVING = ("out", "no_save", "refit")


@dataclass(frozen=True)
class Usage:
    summary: str
    arguments: str
    examples: tuple[str, ...]
    # Names of groups of options, or of single options, and the options of those groups to omit.
    takes: tuple[str, ...]
    omits: tuple[str, ...] = ()
    # The fewest and the most paths.
    paths: tuple[int, int] = (1, 1)
    # Options whose default differs here, as they would be typed.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # Whether it searches among lists of models, where the others take one.
    compares: bool = False
    cross_validates: bool = False
    # Options of a new fit that also bear on a saved model.
    for_saved: tuple[str, ...] = ("target", "where", "season", "confidence")


COMMANDS = {
    "fit": Usage(
        "Fit one model, report it and save it.",
        "DATA",
        (
            "regress fit sales.csv --target sales",
            "regress fit sales.csv -t sales -m lasso --require 'r2>=0.8' -o lasso.joblib",
            "regress fit sales.csv --formula 'sales ~ tv * radio + region' --se hc3",
        ),
        takes=_FITTING,
    ),
    "tune": Usage(
        "Cross-validate candidates and save the best.",
        "DATA",
        (
            "regress tune sales.csv --target sales",
            "regress tune sales.csv -t sales -m ridge --alphas 1e-3:1e3:49 --search grid",
            "regress tune sales.csv -t sales --degree 1,2,3 --rule 1se",
        ),
        takes=_FITTING,
        defaults={"model": "ols,ridge,lasso,elasticnet", "l1_ratio": "0.1,0.5,0.9"},
        compares=True,
    ),
    "evaluate": Usage(
        "Score models side by side, or cross-validate a new one.",
        "[MODEL...] DATA",
        (
            "regress evaluate old.joblib new.joblib latest.csv",
            "regress evaluate sales.csv -t sales --require 'cv.r2>=0.8'",
            "regress evaluate sales.csv -t sales --equation '5 + 0.05*tv'",
        ),
        takes=(*_FITTING, "rules"),
        omits=_SAVING,
        paths=(1, 1000),
        cross_validates=True,
    ),
    "diagnose": Usage(
        "Check assumptions, collinearity and influence.",
        "[MODEL] DATA",
        (
            "regress diagnose sales.csv --target sales --report report.html",
            "regress diagnose model.joblib latest.csv --fail-on warning",
        ),
        takes=(*_FITTING, "diagnosis"),
        omits=(*_SAVING, "scheduler"),
        paths=(1, 2),
        defaults={"test_size": "0"},
        for_saved=("target", "where", "season", "confidence", "time"),
    ),
    "predict": Usage(
        "Write one prediction for every input row.",
        "MODEL [DATA]",
        (
            "regress predict model.joblib new.csv --interval 0.9 -o scored.csv",
            "regress predict model.joblib --set tv=150 --set region=north",
        ),
        takes=("prediction", "out", "json", "quiet", "file", "scale"),
        paths=(1, 2),
    ),
    "describe": Usage(
        "Show how the file and each column were read.",
        "DATA",
        ("regress describe sales.csv --target sales",),
        takes=("target", "where", "json", "quiet", "file", "scale"),
    ),
    "show": Usage(
        "Print a saved model again, with every term.",
        "MODEL",
        ("regress show model.joblib",),
        takes=("json",),
    ),
    "export": Usage(
        "Write the model for use without Python.",
        "MODEL",
        (
            "regress export model.joblib --to sql --table orders",
            "regress export model.joblib --to json -o model.json",
        ),
        takes=("export", "out"),
    ),
}
