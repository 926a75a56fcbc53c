# The scripts that a fluent R user would write. Usage: Rscript peers.R NAME FILE. Each prints its answer.
suppressMessages(library(data.table))
setDTthreads(0)
name <- commandArgs(TRUE)[1]
path <- commandArgs(TRUE)[2]
d <- if (dir.exists(path)) rbindlist(lapply(list.files(path, full.names = TRUE), fread)) else
  if (grepl("gz$", path)) fread(cmd = paste("gzip -dc", path)) else
  fread(if (path == "-") "file:///dev/stdin" else path, dec = if (grepl("commas", path)) "," else ".")

cross_validate <- function(ratio, lambda, family = "gaussian") {
  set.seed(42)
  train <- d[sample(.N, 0.8 * .N)]
  fit <- glmnet::cv.glmnet(as.matrix(train[, !"y"]), train$y, alpha = ratio, lambda = lambda(train), nfolds = 5,
                           family = family)
  if (family == "gaussian") sqrt(min(fit$cvm)) else min(fit$cvm)
}
panel_error <- function(fit) {
  fixest::se(fit(y ~ x0 + x1 + x2 + x3 + x4 | worker + firm + year, d, vcov = ~worker, nthreads = 0, notes = FALSE))[1]
}
alphas <- 10^seq(3, -3, length.out = 49)

answer <- switch(name,
  lm = summary(lm(y ~ ., d))$sigma,
  lm_dates = summary(lm(y ~ ., d[, t := as.POSIXct(t, "UTC", "%m/%d/%Y %I:%M:%S %p")]))$sigma,
  lm_formula = summary(lm(y ~ x0 * x1 + poly(x2, 3, raw = TRUE) + x3 + x4, d))$sigma,
  lm_where = summary(lm(y ~ ., d[x0 > -5]))$sigma,
  lm_by = d[, as.list(coef(summary(lm(y ~ ., .SD)))), keyby = shop][[3]][1],
  lm_hc3 = sqrt(sandwich::vcovHC(lm(y ~ ., d), "HC3")[2, 2]),
  rlm = summary(MASS::rlm(y ~ ., d))$coefficients[2, 1],
  rq = summary(quantreg::rq(y ~ ., data = d, method = "fn"), se = "nid")$coefficients[2, 1],
  glmnet_lasso = cross_validate(1, function(train) alphas),
  glmnet_ridge = cross_validate(0, function(train) alphas * sd(train$y) / nrow(train)),
  glmnet_poisson = cross_validate(1, function(train) alphas, "poisson"),
  fixest_poisson = summary(fixest::fepois(reformulate(head(names(d), -1), "y"), d, nthreads = 0))$coefficients[2],
  fixest_panel = panel_error(fixest::feols),
  fixest_panel_poisson = panel_error(fixest::fepois),
  fixest_items = summary(fixest::feols(y ~ x0 + x1 + x2 + x3 + x4 | item, d, nthreads = 0))$coefficients[1],
  glmnet_items = {
    set.seed(42)
    x <- Matrix::sparse.model.matrix(y ~ . - 1, d)
    fit <- glmnet::cv.glmnet(x, d$y, alpha = 0, lambda = 1e3 * alphas * sd(d$y) / nrow(d), nfolds = 5)
    sqrt(min(fit$cvm))
  },
  lm_save = {
    fit <- lm(y ~ ., d, model = FALSE)
    fit[c("residuals", "fitted.values", "effects")] <- NULL
    fit$qr$qr <- fit$qr$qr[seq_len(fit$rank), ]
    environment(fit$terms) <- globalenv()
    saveRDS(fit, "peer.rds")
    0
  },
  predict = {
    d$prediction <- predict(readRDS("peer.rds"), d)
    fwrite(d, "peer.csv")
    d$prediction[1]
  },
  predict_interval = {
    fit <- readRDS("peer.rds")
    d <- cbind(d, predict(fit, d, interval = "prediction", scale = 2, df = fit$df.residual))
    fwrite(d, "peer.csv")
    d$fit[1]
  },
  diagnose = ,
  diagnose_plots = {
    fit <- lm(y ~ ., d)
    checks <- list(car::vif(fit), lmtest::resettest(fit), lmtest::bgtest(fit), cor(d),
                   sum(diff(resid(fit))^2) / sum(resid(fit)^2), cooks.distance(fit), rstudent(fit))
    if (name == "diagnose_plots") {
      png("peer-%d.png", 870, 570)
      plot(fit)
      hist(resid(fit))
      plot(d$y, fitted(fit))
      for (column in head(names(d), -1)) plot(d[[column]], d$y)
      image(cor(d))
      barplot(coef(fit))
      dev.off()
    }
    lmtest::bptest(fit)$statistic
  }
)
cat(format(unname(answer), digits = 15), "\n")
