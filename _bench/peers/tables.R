# Prints the named table as CSV, with its text and gaps: rows that have an answer, shuffled and
# cut to 5,000, with the answer last, as "class" or a numeric "target".

sources <- list( # package, data set, answer, columns to drop
  ames = c("modeldata", "ames", "Sale_Price"),
  car_prices = c("modeldata", "car_prices", "Price"),
  cells = c("modeldata", "cells", "class", "case"),
  chile = c("carData", "Chile", "vote"),
  churn = c("modeldata", "mlc_churn", "churn"),
  concrete = c("modeldata", "concrete", "compressive_strength"),
  credit = c("modeldata", "credit_data", "Status"),
  hpc = c("modeldata", "hpc_data", "class"),
  sacramento = c("modeldata", "Sacramento", "price"),
  servo = c("mlbench", "Servo", "Class"),
  soybean = c("mlbench", "Soybean", "Class"),
  txhousing = c("ggplot2", "txhousing", "median", "date", "volume")
)
from <- sources[[commandArgs(TRUE)[1]]]
data(list = from[2], package = from[1])
rows <- as.data.frame(get(from[2]))
rows <- rows[!is.na(rows[[from[3]]]), ]
set.seed(1)
rows <- rows[head(sample(nrow(rows)), 5000), ]
answer <- rows[[from[3]]]
rows[from[-(1:2)]] <- NULL
rows[[if (is.factor(answer)) "class" else "target"]] <- answer
write.csv(rows, row.names = FALSE)
