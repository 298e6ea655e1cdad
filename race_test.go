//go:build race

package backprop

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/engine"
)

// deliberateRaces each return two calls that must not run at once.
var deliberateRaces = map[string]func(net *Network, d Dataset) (a, b func()){
	"the input of QueryInto": func(net *Network, d Dataset) (a, b func()) {
		return func() { d.Inputs.Set(0, 2, 1) }, func() { net.QueryInto(d.Targets.Row(0), d.Inputs.Row(0)) }
	},
	"the dst of QueryInto": func(net *Network, d Dataset) (a, b func()) {
		other := net.Clone()
		return func() { other.QueryInto(d.Targets.Row(0), d.Inputs.Row(1)) }, func() { net.QueryInto(d.Targets.Row(0), d.Inputs.Row(0)) }
	},
	"the target of Train": func(net *Network, d Dataset) (a, b func()) {
		return func() { d.Targets.Set(0, 1, 1) }, func() { net.Train(d.Inputs.Row(0), d.Targets.Row(0)) }
	},
	"a row of QueryBatch": func(net *Network, d Dataset) (a, b func()) {
		return func() { d.Inputs.Set(7, 1, 1) }, func() { net.QueryBatch(d.Inputs) }
	},
	"the weights": func(net *Network, d Dataset) (a, b func()) {
		var reading, writing engine.Scratch
		return func() { net.model.queryInto(&reading, d.Targets.Row(1), d.Inputs.Row(1)) },
			func() { writing.Step(net.model.engine, d.Inputs.Row(0), d.Targets.Row(0), &engine.Rule{Rate: 0.1}) }
	},
}

// A race fails the test that it happens in, so each runs in a child process.
func TestTheDetectorSeesTheKernels(t *testing.T) {
	const variable = "BACKPROP_TEST_RACE"
	if race := deliberateRaces[os.Getenv(variable)]; race != nil {
		net := must(New(unscaled(Config{Layers: []int{3, 4, 2}})))
		a, b := race(net, randomData(seeded(1), 8, 3, 2))
		a() // the first calls, which set up scratch, run more Go
		b()
		done := make(chan bool)
		go func() { a(); done <- true }()
		time.Sleep(10 * time.Millisecond) // the detector may miss accesses that coincide
		b()
		<-done
		return
	}
	for name := range deliberateRaces {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+name, "GORACE=halt_on_error=1")
		if output, _ := child.CombinedOutput(); !strings.Contains(string(output), "DATA RACE") {
			t.Errorf("a race on %s went unreported:\n%s", name, output)
		}
	}
}
