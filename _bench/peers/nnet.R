# nnet's side of the L-BFGS row. The protocol is in internal/harness/process.go.

library(nnet)

job <- as.integer(commandArgs(TRUE)[-1])
rows <- job[2]
iterations <- job[4]
layers <- job[5:7]
input <- file("stdin", "rb")
receive <- function(n) readBin(input, "double", n)
x <- matrix(receive(rows * layers[1]), rows, byrow = TRUE)
y <- matrix(receive(rows * layers[3]), rows, byrow = TRUE)

while (length(request <- receive(2)) == 2) {
  set.seed(request[1] + 1)
  start <- Sys.time()
  for (i in seq_len(request[2])) {
    fit <- nnet(x, y, size = layers[2], softmax = TRUE, decay = 0.1, maxit = iterations, trace = FALSE)
  }
  cat(as.double(Sys.time() - start, units = "secs"), if (request[2] > 0) fit$value else 0, "\n")
  flush(stdout())
}
