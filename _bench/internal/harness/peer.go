// Package harness holds what the speed and accuracy commands share: the data sets,
// and the peers, each of which runs as a process of its own. It needs Linux, and
// _bench as the working directory.
package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

var (
	python        = tool("python", "BENCH_PYTHON", "python3", "Python with PyTorch, ONNX Runtime and onnx")
	sklearnPython = tool("sklearn-python", "BENCH_SKLEARN_PYTHON", "", "Python with scikit-learn, CatBoost and LightGBM, if not that of -python")
	rscript       = tool("rscript", "BENCH_RSCRIPT", "Rscript", "R with nnet and the packages that hold the data")
	cc            = tool("cc", "CC", "cc", "C compiler that finds FANN")
)

// tool defines a flag for a path, whose default an environment variable replaces.
func tool(name, variable, fallback, usage string) *string {
	return flag.String(name, cmp.Or(os.Getenv(variable), fallback), usage+" (or $"+variable+")")
}

// A Peer is another library.
type Peer struct {
	Name    string
	find    func() (version string, err error)
	command func() []string
}

// Version looks for the peer and builds it if need be, on the first call. An error
// means that the peer is missing.
func (p *Peer) Version() (string, error) { return p.find() }

// The peers. Those that are compiled go into the ignored directory bin.
var (
	FANN = newPeer("FANN", func() []string { return []string{"bin/fann"} }, func() (string, error) {
		if err := os.MkdirAll("bin", 0o777); err != nil {
			return "", err
		}
		if _, err := output(*cc, "-O3", "-march=native", "-o", "bin/fann", "peers/fann.c", "-lfloatfann", "-lm"); err != nil {
			return "", err
		}
		version, _ := output("pkg-config", "--modversion", "fann") // its headers hold none
		return cmp.Or(version, "of unknown version"), nil
	})
	GoMLX = newPeer("GoMLX", func() []string { return []string{"bin/gomlx"} }, func() (string, error) {
		if _, err := output("go", "build", "-o", "bin/gomlx", "./peers/gomlx"); err != nil {
			return "", err
		}
		return output("go", "list", "-m", "-f", "{{.Version}}", "github.com/gomlx/gomlx")
	})
	Nnet = newPeer("nnet", func() []string { return []string{*rscript, "peers/nnet.R"} }, func() (string, error) {
		return output(*rscript, "-e", `cat(packageDescription("nnet")[["Version"]], "on R", format(getRversion()))`)
	})
	ONNXRuntime = pythonPeer("ONNX Runtime", func() string { return *python }, "peers/ort.py",
		`version("onnx"); print(version("onnxruntime"))`)
	PyTorch = pythonPeer("PyTorch", func() string { return *python }, "peers/pytorch.py",
		`print(version("torch"))`)
	ScikitLearn = pythonPeer("scikit-learn", tablePython, "peers/scikit.py",
		`import numpy, threadpoolctl; print(version("scikit-learn"), *("on {internal_api} {version}".format(**pool) for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"))`)
	CatBoost = pythonPeer("CatBoost", tablePython, "peers/boosted.py", `import catboost; print(catboost.__version__)`)
	LightGBM = pythonPeer("LightGBM", tablePython, "peers/boosted.py", `import lightgbm; print(lightgbm.__version__)`)
)

func tablePython() string { return cmp.Or(*sklearnPython, *python) }

func newPeer(name string, command func() []string, find func() (string, error)) *Peer {
	return &Peer{Name: name, command: command, find: sync.OnceValues(find)}
}

func pythonPeer(name string, interpreter func() string, script, printVersion string) *Peer {
	return newPeer(name, func() []string { return []string{interpreter(), script} }, func() (string, error) {
		return output(interpreter(), "-c", "from importlib.metadata import version; "+printVersion)
	})
}

// Describe returns a line of Markdown with the peer's version, or why it is skipped.
func (p *Peer) Describe() string {
	version, err := p.Version()
	if err != nil {
		return fmt.Sprintf("- %s: skipped (%v)", p.Name, err)
	}
	return fmt.Sprintf("- %s %s", p.Name, version)
}

// CheckDirectory fails if the peers' sources are not in the working directory.
func CheckDirectory() error {
	if _, err := os.Stat("peers/protocol.py"); err != nil {
		return fmt.Errorf("run this from the _bench directory: %w", err)
	}
	return nil
}

// output runs a program and returns what it prints. An error holds its complaints,
// on one line.
func output(name string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		words := strings.Fields(complaints.String())
		return "", fmt.Errorf("%s: %s", name, cmp.Or(strings.Join(words[max(0, len(words)-20):], " "), err.Error()))
	}
	return strings.TrimSpace(string(text)), nil
}
