# Writes panel.csv and fixest_values.csv. From the repository's root, with fixest 0.14:
# Rscript tests/reference/fixest_values.R
library(fixest)
set.seed(17)
d <- expand.grid(year = 2001:2008, worker = 1:240)
d$firm <- ifelse(runif(nrow(d)) < 0.15, sample(30, nrow(d), TRUE), d$worker %% 30 + 1)
d$team <- (d$worker - 1) %/% 6
d <- d[runif(nrow(d)) < (0.1 + 0.8 * (d$worker %% 5 > 0)) * 0.7, ]
level <- rnorm(240)[d$worker] + rnorm(30, sd = 0.5)[d$firm] + (d$year - 2004) / 10
d$x <- round(level + rnorm(nrow(d)), 3)
d$z <- round(rnorm(nrow(d)), 3)
d$w <- round(runif(nrow(d), 0.5, 3), 2)
d$y <- round(0.5 * d$x - 0.2 * d$z + level + rnorm(nrow(d)) * (1 + abs(d$z)), 3)
d$n <- rnbinom(nrow(d), 4, mu = d$w * exp(0.2 * d$x + 0.7 * level - 1))
write.csv(d, "tests/reference/panel.csv", row.names = FALSE, quote = FALSE)

tight <- function(f, ...) f(..., data = d, fixef.tol = 1e-11, notes = FALSE)
ols <- function(...) tight(feols, ...)
poisson <- function(...) tight(fepois, ..., glm.tol = 1e-12)
fits <- list(
  one = ols(y ~ x + z | worker),
  three = ols(y ~ x + z | worker + firm + year),
  hc1 = ols(y ~ x + z | worker + firm, vcov = "hetero"),
  clustered = ols(y ~ x + z | worker + firm + year, vcov = ~worker),
  nested = ols(y ~ x + z | worker + year, vcov = ~team),
  nested_and_absorbed = ols(y ~ x + z | worker + team, vcov = ~team),
  crossed = ols(y ~ x + z | worker, vcov = ~firm),
  two_way = ols(y ~ x + z | worker + year, vcov = ~ firm + year),
  two_way_alone = ols(y ~ x + z, vcov = ~ worker + firm),
  two_way_clipped = ols(y ~ x + z + factor(year), vcov = ~ firm + year),
  weighted = ols(y ~ x + z | worker + firm, weights = ~w, vcov = ~firm),
  driscoll_kraay = ols(y ~ x + z | worker, vcov = DK(1) ~ year),
  poisson = poisson(n ~ x + z | worker + firm + year, vcov = ~worker),
  poisson_hc1 = poisson(n ~ x + z | worker, weights = ~w, vcov = "hetero"),
  poisson_exposure = poisson(n ~ x + z | worker + firm, offset = ~ log(w), vcov = ~ firm + year)
)
figures <- function(fit) {
  within <- if (fit$method == "feols" && !is.null(fit$fixef_vars)) r2(fit, "wr2") else NA
  c(nobs(fit), within, coeftable(fit)[c("x", "z"), c(1, 2, 4)], head(fitted(fit), 3))
}
values <- lapply(fits, figures)
rows <- data.frame(name = rep(names(values), lengths(values)), value = sprintf("%.15g", unlist(values)))
write.csv(rows, "tests/reference/fixest_values.csv", row.names = FALSE, quote = FALSE)
