// FANN's side of the one-row calls. The protocol is in internal/harness/process.go.

#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static float *receive(size_t n) {
	float *values = malloc(n * sizeof *values);
	for (size_t i = 0; i < n; i++) {
		double v;
		if (!values || fread(&v, sizeof v, 1, stdin) != 1) exit(1);
		values[i] = v;
	}
	return values;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
	int train = strcmp(argv[1], "train") == 0, rows = atoi(argv[3]), depth = argc - 6;
	unsigned layers[depth];
	for (int i = 0; i < depth; i++) layers[i] = atoi(argv[6 + i]);
	size_t in = layers[0], out = layers[depth - 1];
	float *x = receive(rows * in), *y = receive(rows * out);

	// At its default steepness of 0.5, FANN_SIGMOID is the logistic function.
	struct fann *net = fann_create_standard_array(depth, layers);
	fann_set_activation_function_hidden(net, FANN_SIGMOID);
	fann_set_activation_function_output(net, FANN_SIGMOID);
	fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
	fann_set_learning_rate(net, 0.1f);

	double request[2];
	while (fread(request, sizeof request, 1, stdin) == 1) {
		double start = now();
		for (long calls = request[1]; calls > 0; calls--) {
			for (int i = 0; i < rows; i++) {
				if (train) fann_train(net, x + i * in, y + i * out);
				else fann_run(net, x + i * in);
			}
		}
		printf("%.9f 0\n", now() - start);
		fflush(stdout);
	}
	return 0;
}
