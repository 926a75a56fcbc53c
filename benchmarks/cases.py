"""What is timed: our command, its peers, and the answer on which they must agree."""

from dataclasses import dataclass

LASSO = "tune {data} -t y -m lasso --alphas 1e-3:1e3:49"
OLS_ON_ALL = "fit {data} -t y --test-size 0"
TEST_RMSE, CV_RMSE, SIGMA = "metrics/test/rmse", "search/best/score", "inference/sigma"
SLOPE, SPREAD_TEST = "coefficients/1/estimate", "checks/1/statistic"
PREDICT = "predict model.joblib {data} -o ours.csv"


@dataclass(frozen=True)
class Peer:
    # A function in peers.py or, with a leading "R:", a branch of peers.R.
    name: str
    # A path into our JSON, or "prediction" for the first row's.
    answer: str
    tolerance: float = 1e-6


@dataclass(frozen=True)
class Case:
    title: str
    shape: tuple[int, int, str]
    # Arguments of regress or, with a leading "api_", a function in peers.py.
    command: str
    peers: tuple[Peer, ...]
    # Run once, untimed: our command and a peer.
    setup: tuple[str, str] | None = None


SMALL, TALL, MEDIUM = (200, 3, ""), (1_000_000, 50, ""), (100_000, 50, "")
LM = (Peer("R:lm", SIGMA),)
SKLEARN = (Peer("sklearn_ols", TEST_RMSE),)
GRID_SEARCH = (Peer("grid_search", TEST_RMSE, 1e-4),)
LASSO_CV = Peer("lasso_cv", TEST_RMSE, 1e-3)
# glmnet draws its own split and folds, so its error agrees only within their noise.
GLMNET = Peer("R:glmnet_lasso", CV_RMSE, 0.03)
JOBLIB = (Peer("joblib_predict", "prediction"),)
BY_SKLEARN, BY_R = ("fit {data} -t y", "sklearn_ols"), (OLS_ON_ALL, "R:lm_save")

MAIN = [
    Case("fit", SMALL, "fit {data} -t y", SKLEARN),
    Case("fit", TALL, OLS_ON_ALL, LM),
    Case("tune, lasso", SMALL, LASSO, GRID_SEARCH),
    Case("tune, lasso", MEDIUM, LASSO, GRID_SEARCH),
    Case("tune, lasso", TALL, LASSO, (LASSO_CV,)),
    Case(
        "tune, ridge",
        TALL,
        LASSO.replace("lasso", "ridge"),
        (Peer("ridge_cv", TEST_RMSE, 1e-3), Peer("R:glmnet_ridge", CV_RMSE, 0.01)),
    ),
    Case("tune, lasso", (5000, 1000, ""), LASSO, (LASSO_CV, GLMNET)),
    Case("tune, lasso", (300, 5000, ""), LASSO, (Peer("R:glmnet_lasso", CV_RMSE, 0.25),)),
    Case("diagnose", TALL, "diagnose {data} -t y", (Peer("R:diagnose", SPREAD_TEST),)),
    Case("predict", SMALL, PREDICT, JOBLIB, BY_SKLEARN),
    Case("predict", TALL, PREDICT, (Peer("R:predict", "prediction"),), BY_R),
]

NARROW, MODEST = (1_000_000, 5, ""), (200_000, 10, "")
ABSORBED = f"{OLS_ON_ALL} --absorb worker,firm,year --cluster worker"
FIXEST = (Peer("R:fixest_panel", "coefficients/0/std_error", 1e-5),)
OTHERS = [
    Case("fit, against R", SMALL, OLS_ON_ALL, LM),
    Case("fit, long and narrow", (5_000_000, 3, ""), OLS_ON_ALL, LM),
    Case(
        "fit, 212 labels",
        (300_000, 5, "labels"),
        "fit {data} -t y",
        (Peer("sklearn_labels", TEST_RMSE, 1e-4),),
    ),
    Case("fit, 3 absorbed columns, clustered", (2_000_000, 5, "panel"), ABSORBED, FIXEST),
    Case("fit, 3 absorbed, few movers", (2_000_000, 5, "still_panel"), ABSORBED, FIXEST),
    Case(
        "fit, 3 absorbed, Poisson",
        (2_000_000, 5, "panel_counts"),
        f"{ABSORBED} --family poisson",
        (Peer("R:fixest_panel_poisson", "coefficients/0/std_error", 1e-4),),
    ),
    Case(
        "fit, 2,000 labels with their errors",
        (60_000, 5, "items"),
        f"{OLS_ON_ALL} --categorical item",
        (Peer("R:fixest_items", SLOPE),),
    ),
    Case(
        "tune, ridge on 20,000 labels",
        (500_000, 10, "many_items"),
        "tune {data} -t y -m ridge --alphas 1:1e6:49 --categorical item --test-size 0",
        (Peer("R:glmnet_items", CV_RMSE, 0.01),),
    ),
    Case(
        "tune, filling gaps",
        (300_000, 30, "gaps"),
        LASSO,
        (Peer("sklearn_filled", TEST_RMSE, 1e-3),),
    ),
    Case("fit, decimal commas", (500_000, 20, "commas"), OLS_ON_ALL, LM),
    Case("fit, gzip", (500_000, 20, "gzip"), OLS_ON_ALL, LM),
    Case("fit, Parquet", (500_000, 20, "parquet"), "fit {data} -t y", SKLEARN),
    Case("fit, standard input", (500_000, 20, ""), "fit - -t y", SKLEARN),
    Case("fit, 3,000 parts", (60_000, 5, "parts"), OLS_ON_ALL, LM),
    Case(
        "fit, AM/PM dates",
        (300_000, 2, "dates"),
        OLS_ON_ALL + " -f x0,x1,t",
        (Peer("R:lm_dates", SIGMA),),
    ),
    Case(
        "fit --degree 2", MODEST, "fit {data} -t y --degree 2", (Peer("sklearn_degree", TEST_RMSE),)
    ),
    Case(
        "fit --formula",
        NARROW,
        "fit {data} --test-size 0 --formula y~x0*x1+poly(x2,3)+x3+x4",
        (Peer("R:lm_formula", SIGMA),),
    ),
    Case(
        "fit --where, keeping 99%",
        TALL,
        OLS_ON_ALL + " --where x0>-5",
        (Peer("R:lm_where", SIGMA),),
    ),
    Case(
        "fit --by, 1,000 groups",
        (1_000_000, 5, "groups"),
        OLS_ON_ALL + " --by shop",
        (Peer("R:lm_by", f"groups/0/{SLOPE}"),),
    ),
    Case(
        "fit --se hc3",
        MODEST,
        OLS_ON_ALL + " --se hc3",
        (Peer("R:lm_hc3", "coefficients/1/std_error"),),
    ),
    Case(
        "fit, Poisson",
        (1_000_000, 20, "counts"),
        OLS_ON_ALL + " --family poisson",
        (Peer("R:fixest_poisson", SLOPE), Peer("glum_poisson", SLOPE, 1e-3)),
    ),
    Case(
        "tune, Poisson lasso",
        (200_000, 50, "counts"),
        LASSO + " --family poisson",
        (Peer("R:glmnet_poisson", CV_RMSE, 0.01),),
    ),
    Case("fit, Huber", MODEST, OLS_ON_ALL + " -m huber", (Peer("R:rlm", SLOPE, 1e-4),)),
    Case("fit, quantile", MODEST, OLS_ON_ALL + " -m quantile", (Peer("R:rq", SLOPE, 1e-4),)),
    Case(
        "fit, sgd",
        (500_000, 20, ""),
        "fit {data} -t y --solver sgd",
        (Peer("sklearn_sgd", TEST_RMSE, 0.02),),
    ),
    Case(
        "predict --interval",
        (500_000, 20, ""),
        PREDICT + " --interval 0.95",
        (Peer("R:predict_interval", "prediction"),),
        BY_R,
    ),
    Case(
        "diagnose --plots",
        (50_000, 8, ""),
        "diagnose {data} -t y --plots plots",
        (Peer("R:diagnose_plots", SPREAD_TEST),),
    ),
    Case(
        "tune, AmesHousing",
        (2930, 79, "ames"),
        "tune {data} -t SalePrice",
        (Peer("sklearn_ames", TEST_RMSE, 0.05),),
    ),
    Case("Python API: fit", SMALL, "api_fit", SKLEARN),
    Case("Python API: fit", TALL, "api_fit", SKLEARN),
    Case("Python API: tune, lasso", MEDIUM, "api_tune", (LASSO_CV,)),
    Case("Python API: predict", SMALL, "api_predict", JOBLIB, BY_SKLEARN),
]
