# Prints the named data set as CSV: complete rows only, shuffled and cut to 5,000,
# with the answer last, as "class" or a numeric "target".

sources <- list( # package, data set, answer
  airquality = c("datasets", "airquality", "Ozone"),
  iris = c("datasets", "iris", "Species"),
  letter = c("mlbench", "LetterRecognition", "lettr"),
  mcycle = c("MASS", "mcycle", "accel"),
  pima = c("mlbench", "PimaIndiansDiabetes", "diabetes"),
  quakes = c("datasets", "quakes", "stations"),
  sonar = c("mlbench", "Sonar", "Class"),
  vehicle = c("mlbench", "Vehicle", "Class")
)
from <- sources[[commandArgs(TRUE)[1]]]
rows <- na.omit(get(data(list = from[2], package = from[1])))
set.seed(1)
rows <- rows[head(sample(nrow(rows)), 5000), ]
answer <- rows[[from[3]]]
rows[[from[3]]] <- NULL
rows[[if (is.factor(answer)) "class" else "target"]] <- answer
write.csv(rows, row.names = FALSE, quote = FALSE)
