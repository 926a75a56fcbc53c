# Writes r_values.csv. From the repository's root: Rscript tests/reference/r_values.R
# Needs car, lmtest, MASS, quantreg and sandwich.
d <- na.omit(read.csv("sample_data/sales.csv"))
m <- lm(sales ~ tv + radio + print + region, d)
w <- lm(sales ~ tv + radio + region, d, weights = print)
f <- lm(sales ~ poly(tv, 2, raw = TRUE) + radio * region + log(print), d)
z <- lm(sales ~ region + tv - 1, d)
q <- quantreg::rq(sales ~ tv + radio + print, 0.8, d)
new <- data.frame(tv = 100, radio = 20, print = 30, region = "south")
se <- function(v) sqrt(diag(v))
rlm <- function(...) MASS::rlm(..., acc = 1e-12, maxit = 500)
both <- function(fit, ...) c(summary(fit, ...)$coefficients[, 1:2])  # estimates, then their errors
i <- seq_len(nrow(d))
outliers <- transform(d, sales = sales + 500 * (i %% 10 == 0))
tails <- transform(d, sales = sales + tan(i))  # as heavy as Cauchy's
values <- list(
  aic_bic = c(AIC(m), BIC(m)),
  gvif = car::vif(m)[, 1],
  hc0 = se(sandwich::vcovHC(m, "HC0")), hc1 = se(sandwich::vcovHC(m, "HC1")),
  hc2 = se(sandwich::vcovHC(m, "HC2")), hc3 = se(sandwich::vcovHC(m, "HC3")),
  cluster = se(sandwich::vcovCL(lm(sales ~ tv + radio + print, d), cluster = d$region)),
  hac = se(sandwich::NeweyWest(m, lag = 4, prewhite = FALSE)),
  weighted = coef(w), weighted_se = se(vcov(w)), weighted_hc3 = se(sandwich::vcovHC(w, "HC3")),
  weighted_fit = c(summary(w)$r.squared, summary(w)$sigma, AIC(w)),
  weighted_interval = predict(w, new, interval = "prediction", level = 0.9, weights = 30),
  weighted_cooks = max(cooks.distance(w)),
  formula = coef(f)[c(1, 2, 3, 8, 10)],
  formula_f = c(drop1(f, test = "F")$`F value`[c(2, 4)],
                anova(update(f, . ~ . - radio - radio:region), f)$F[2]),
  origin = coef(z), origin_fit = c(summary(z)$r.squared, summary(z)$adj.r.squared, summary(z)$fstatistic[1]),
  prediction = predict(m, new, interval = "prediction", level = 0.9),
  mean = predict(m, new, interval = "confidence", level = 0.9),
  checks = c(lmtest::resettest(m)$statistic, lmtest::bptest(m)$statistic,
             lmtest::dwtest(m)$statistic, lmtest::bgtest(m)$statistic),
  huber = coef(MASS::rlm(formula(m), d, acc = 1e-12, maxit = 200)),
  quantile = coef(q), quantile_se = summary(q, se = "ker")$coefficients[, 2],
  huber_plain = both(rlm(formula(m), d)),
  huber_weighted = both(MASS::rlm(formula(w), d, weights = print, acc = 1e-12, maxit = 500)),
  huber_origin = both(rlm(sales ~ tv + radio + print - 1, d)),
  huber_log = both(rlm(update(formula(m), log(.) ~ .), d)),
  huber_outliers = both(rlm(formula(m), outliers)), huber_tails = both(rlm(formula(m), tails)),
  quantile_weighted_30 = both(quantreg::rq(sales ~ tv + radio, 0.3, d, weights = print), se = "ker"),
  quantile_weighted_50 = both(quantreg::rq(sales ~ tv + radio, 0.5, d, weights = print), se = "ker"),
  quantile_weighted_80 = both(quantreg::rq(sales ~ tv + radio, 0.8, d, weights = print), se = "ker")
)
# A formula's residual deviation and number of coefficients. Its name has ; for a comma.
labelled <- transform(d, big = ifelse(tv > 150, "yes", "no"))
for (right in c(". + poly(tv, 2) - tv", "(poly(tv, 2) + radio)^2", "tv + (radio - 1)",
                "tv - (radio - 1)", "0 + tv - (0)", "tv:region + tv:big", "tv:radio + tv:region",
                "tv:radio + tv:region - 1", "region / big / radio", "(region + big) / radio",
                "region + big + region:big:radio", "(tv + radio + region)^3 - tv:radio:region")) {
  fit <- lm(as.formula(paste("sales ~", right)), labelled)
  values[[paste("sales ~", gsub(",", ";", right))]] <- c(sigma(fit), length(coef(fit)))
}
week <- (i - 1) %/% 7
values$driscoll_kraay <- se(sandwich::vcovPL(m, cluster = i %% 7, order.by = week, lag = 3, adjust = FALSE))
# The families, on targets made from the sales.
made <- transform(d, poisson = floor(exp(sales / 8)) %/% 2, gamma = exp(sales / 8), binomial = 1 * (sales + 5 * sin(i) > 15))
families <- list(poisson = quasipoisson(), gamma = Gamma("log"), binomial = binomial())
for (name in names(families)) {
  offset <- if (name == "binomial") "" else "+ offset(log(print))"
  fit <- glm(as.formula(paste(name, "~ tv + radio + region", offset)), families[[name]], made,
             control = list(epsilon = 1e-15, maxit = 200))
  fit <- update(fit, start = coef(fit))
  mean <- predict(fit, data.frame(tv = 100, radio = 20, print = 30, region = "south"), se.fit = TRUE)
  own <- list(
    coefficients = coef(summary(fit))[, c(1, 2, 4)],
    deviances = c(deviance(fit), fit$null.deviance, summary(fit)$dispersion),
    hc0 = se(sandwich::vcovHC(fit, "HC0")), hc1 = se(sandwich::vcovHC(fit, "HC1")),
    hc3 = se(sandwich::vcovHC(fit, "HC3")), cluster = se(sandwich::vcovCL(fit, i %% 12)),
    hac = se(sandwich::NeweyWest(fit, lag = 3, prewhite = FALSE)), mean = c(mean$fit, mean$se.fit),
    rows = c(hatvalues(fit)[1:3], cooks.distance(fit)[1:3], resid(fit, "pearson")[1:3], resid(fit)[1:3])
  )
  values[paste(name, names(own))] <- own
}
rows <- data.frame(name = rep(names(values), lengths(values)), value = sprintf("%.15g", unlist(values)))
write.csv(rows, "tests/reference/r_values.csv", row.names = FALSE, quote = FALSE)
