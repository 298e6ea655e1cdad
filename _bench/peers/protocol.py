"""The Python end of the protocol in internal/harness/process.go."""

import os
import sys
import time

import numpy as np


def receive(count):
    return np.frombuffer(sys.stdin.buffer.read(8 * count))


task = sys.argv[1]
bits, rows, held_out, epochs, *layers = map(int, sys.argv[2:])
threads = int(os.environ["OMP_NUM_THREADS"])
x = receive(rows * layers[0]).reshape(rows, -1)
y = receive(rows * layers[-1]).reshape(rows, -1)


def serve(prepare):
    """Answers requests. prepare(trial) returns the call to time and a scorer."""
    while len(request := receive(2)) == 2:
        trial, calls = map(int, request)
        call, score = prepare(trial)
        start = time.perf_counter()
        for _ in range(calls):
            call()
        seconds = time.perf_counter() - start
        print(seconds, score() if score and calls else 0, flush=True)
