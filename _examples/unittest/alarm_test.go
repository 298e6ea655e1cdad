package main

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop"
)

// fixedAlarm needs no training: its risk is sigmoid(−8 + 0.1·celsius + 0.5·vibration).
func fixedAlarm(t *testing.T) Alarm {
	t.Helper()
	net, err := backprop.New(backprop.Config{Layers: []int{2, 1}})
	if err != nil {
		t.Fatal(err)
	}
	if err := net.SetWeights([]float64{-8, 0.1, 0.5}); err != nil {
		t.Fatal(err)
	}
	return Alarm{Model: net, Threshold: 0.8}
}

// Test your own logic on fixed weights, whose answers can be worked out by hand. Compare
// within a tolerance, as CPUs round differently: 1e-9 suits float64, and 1e-5 float32.
func TestCheck(t *testing.T) {
	alarm := fixedAlarm(t)
	for _, c := range []struct {
		celsius, vibration, risk float64
		rings                    bool
	}{
		{40, 0, 0.0179862100, false}, // sigmoid(−4)
		{60, 4, 0.5, false},
		{80, 4, 0.8807970780, true}, // sigmoid(2)
	} {
		risk, rings, err := alarm.Check(c.celsius, c.vibration)
		if err != nil || math.Abs(risk-c.risk) > 1e-9 || rings != c.rings {
			t.Errorf("got %v, %v, %v; want %+v", risk, rings, err, c)
		}
	}
}

// Test for the kind of an error, not for its words.
func TestBrokenSensor(t *testing.T) {
	if _, _, err := fixedAlarm(t).Check(math.NaN(), 0); !errors.Is(err, backprop.ErrValue) {
		t.Errorf("got %v, want ErrValue", err)
	}
}

// A seed makes training repeatable on one machine. Another CPU may end at other weights,
// so assert what the model must do, with room to spare, and never its weights.
func TestTraining(t *testing.T) {
	model, err := trainModel(1)
	again, errAgain := trainModel(1)
	if err := errors.Join(err, errAgain); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(model.Weights(), again.Weights()) {
		t.Error("one seed gave two models")
	}

	alarm := Alarm{Model: model, Threshold: 0.5}
	if _, rings, err := alarm.Check(40, 1); err != nil || rings {
		t.Errorf("a cool, quiet machine: rings = %v, %v", rings, err)
	}
	if _, rings, err := alarm.Check(110, 8); err != nil || !rings {
		t.Errorf("a hot, shaking machine: rings = %v, %v", rings, err)
	}
}
