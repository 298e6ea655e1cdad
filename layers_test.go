package backprop

import (
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"
)

// layers lists the internal packages from the bottom up, as ARCHITECTURE.md does. A package
// may import only those of earlier layers, and never the root.
var layers = [][]string{
	{"span", "random", "category", "modelfile", "render", "correlate", "conformal", "radix"},
	{"kernel", "parallel", "ranking", "strata", "dedupe", "celltext"},
	{"matmul", "prepare", "optimize", "tabulate", "score"},
	{"engine", "onnx", "gocode", "profile", "csvtable", "record"},
	{"testrows"},
	{"train", "holdout", "tidy"},
	{"recipe", "learn", "rehearse"},
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	const module = "github.com/backprop/backprop"
	layerOf := func(name string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
	}
	for _, entry := range must(os.ReadDir("internal")) {
		name, pkg := entry.Name(), must(build.ImportDir("internal/"+entry.Name(), 0))
		if layerOf(name) < 0 || pkg.Doc == "" {
			t.Errorf("internal/%s needs a layer and a package comment", name)
		}
		for _, path := range slices.Concat(pkg.Imports, pkg.TestImports) {
			if other, ours := strings.CutPrefix(path, module+"/internal/"); path == module || ours && layerOf(other) >= layerOf(name) {
				t.Errorf("internal/%s imports %s", name, path)
			}
		}
	}
}
