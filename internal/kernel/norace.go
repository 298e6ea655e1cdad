//go:build !race

package kernel

// RaceEnabled says that the race detector is built in.
const RaceEnabled = false

func reportOps[T Float](*op[T], *float64, *float64) {}
