package backprop

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func onnxTestFile(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "onnx", name)))
}

func TestReadONNXAgreesWithONNXRuntime(t *testing.T) {
	var files map[string]struct {
		Inputs, Outputs [][]float64
		Classes         []string
		Float32         bool
	}
	readReference(t, "onnx/answers.json", &files)
	if paths := must(filepath.Glob("testdata/onnx/*.onnx")); len(paths) != len(files) {
		t.Fatalf("%d files have %d answers", len(paths), len(files))
	}
	for name, want := range files {
		t.Run(name, func(t *testing.T) {
			net, err := readONNXBytes(onnxTestFile(name))
			noError(t, err)
			cfg := net.Config()
			if !slices.Equal(cfg.Classes, want.Classes) || cfg.Float32 != want.Float32 {
				t.Fatalf("Classes are %q and Float32 is %v", cfg.Classes, cfg.Float32)
			}
			for i, input := range want.Inputs {
				outputs := want.Outputs[i]
				if len(want.Classes) > 0 {
					if got := must(net.Classify(input)).Name; got != want.Classes[largest(outputs)] {
						t.Errorf("row %d is classed as %q", i, got)
					}
				}
				if len(want.Classes) == 2 {
					outputs = outputs[1:]
				}
				wantClose(t, i, must(net.Query(input)), outputs, 1e-5)
			}
		})
	}
}

func TestReadONNXGivesAnOrdinaryNetwork(t *testing.T) {
	iris := must(ReadCSV(bytes.NewReader(must(os.ReadFile("testdata/iris.csv"))), CSVOptions{}))
	for _, name := range []string{"sklearn_multiclass.onnx", "torch_scaled.onnx", "torch_squeezed.onnx"} {
		net := must(readONNXBytes(onnxTestFile(name)))
		before, data := net.Config(), iris
		if len(before.Classes) == 0 {
			data = randomData(seeded(1), 40, before.inputs(), before.outputs())
		}
		loss := must(net.Evaluate(data)).Loss
		must(net.Fit(context.Background(), data, FitOptions{Optimizer: LBFGS{}, Epochs: 10}))
		if after := must(net.Evaluate(data)).Loss; !(after < loss) {
			t.Errorf("%s: the loss went from %v to %v", name, loss, after)
		}
		if after := net.Config(); !reflect.DeepEqual(after.InputScale, before.InputScale) || !reflect.DeepEqual(after.TargetScale, before.TargetScale) {
			t.Errorf("%s: Fit changed the scaling", name)
		}
		var file bytes.Buffer
		noError(t, net.Save(&file))
		wantClose(t, name, must(must(Load(&file)).Query(data.Inputs.Row(0))), must(net.Query(data.Inputs.Row(0))), 0)
	}
}

func TestReadONNXOperators(t *testing.T) {
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	typed := func(name string, elem onnxType, size int64) wireBuilder {
		return wireBuilder{}.text(onnxTensorName, name).integer(onnxTensorType, int64(elem)).integer(onnxTensorDims, size)
	}
	// The input is (1, −2), so z is (−5, −6).
	for name, c := range map[string]struct {
		graph *onnxSketch
		want  []float64
	}{
		"Gemm's attributes": {onnxSquare().add("y = Gemm x w v", onnxIntAttr("transA", 0), onnxIntAttr("transB", 1), onnxFloatAttr("alpha", 2), onnxFloatAttr("beta", -1)), []float64{-8, -14}},
		"one bias for all":  {onnxSquare().add("y = ai.onnx:Gemm x w half"), []float64{-4.5, -5.5}},
		"no bias":           {onnxSquare().add("y = Gemm x w _"), []float64{-5, -6}},
		"transposed":        {onnxSquare().add("t = Transpose w").add("y = MatMul x t"), []float64{-3, -5}},
		"masked input":      {onnxSquare().add("m = Mul mask x").add("y = MatMul m w"), []float64{-6, -8}},
		"masked output":     {onnxSquare().add("m = Mul z mask").add("y = Add m v"), []float64{2, -2}},
		"no leak":           {onnxSquare().add("y = LeakyRelu z", onnxFloatAttr("alpha", 0)), []float64{0, 0}},
		"default leak":      {onnxSquare().add("y = LeakyRelu z"), []float64{-5 * float64(float32(0.01)), -6 * float64(float32(0.01))}},
		"one bound":         {onnxSquare().add("c = Clip x _ half").add("y = MatMul c w"), []float64{-5.5, -7}},
		"old Clip": {onnxSquare().with(func(s *onnxSketch) { s.opset = 9 }).
			add("c = Clip x", onnxFloatAttr("min", 0)).add("y = MatMul c w"), []float64{1, 2}},
		"complement": {onnxSquare().add("p = Sigmoid z").add("y = Sub one p"), []float64{sigmoid(5), sigmoid(6)}},
		"dead nodes": {onnxSquare().add("unused = Elu z").add("y = Identity z"), []float64{-5, -6}},
		"Dropout": {onnxSquare().tensor(typed("off", onnxBool, 1).bytes(onnxTensorRaw, []byte{0})).
			add("y kept = Dropout z half off", onnxIntAttr("seed", 1)), []float64{-5, -6}},
		"one row": {onnxSquare().with(func(s *onnxSketch) { s.dims = []int64{2} }).add("y = Add z v"), []float64{-3, -2}},
		"integer input": {onnxSquare().with(func(s *onnxSketch) { s.elem = onnxInt64 }).
			add("c = Cast x", onnxIntAttr("to", 11)).add("y = MatMul c w"), []float64{-5, -6}},
		"channels": {onnxSquare().with(func(s *onnxSketch) { s.dims = []int64{3, 2, 1} }).add("m = Mul x column").
			add("n = BatchNormalization m v mask mask v", onnxFloatAttr("epsilon", 0)).add("f = Flatten n").add("y = MatMul f w"),
			[]float64{math.Sqrt2 + 9, 2*math.Sqrt2 + 12}},
		"shapes": {onnxSquare().list("axes", -1, 1).list("keep", 0, -1).add("u = Unsqueeze z axes").add("r = Reshape u keep").
			add("y = MatMul r column"), []float64{1}},
		"constant nodes": {onnxSquare().add("a = Constant", onnxIntAttr("value_int", -3)).add("b = Cast a", onnxIntAttr("to", 1)).
			add("c = Cast b", onnxIntAttr("to", 11)).add("d = Constant", onnxIntsAttr("value_ints", -1)).
			add("m = Mul z c").add("y = Reshape m d"), []float64{15, 18}},
		"raw int32": {onnxSquare().tensor(typed("i", onnxInt32, 1).bytes(onnxTensorRaw, []byte{0xfe, 0xff, 0xff, 0xff})).
			add("c = Cast i", onnxIntAttr("to", 11)).add("y = Div z c"), []float64{2.5, 3}},
		"unpacked floats": {onnxSquare().tensor(typed("f", onnxFloat, 2).float(onnxTensorFloats, 1).float(onnxTensorFloats, 3)).
			add("c = Cast f", onnxIntAttr("to", 11)).add("y = Sub z c"), []float64{-6, -9}},
	} {
		t.Run(name, func(t *testing.T) {
			net, err := readONNXBytes(c.graph.file())
			noError(t, err)
			wantClose(t, name, must(net.Query([]float64{1, -2})), c.want, 1e-12)
		})
	}
}

// An onnxChain is a random graph, with the value that a row has reached in it.
type onnxChain struct {
	*onnxSketch
	random *rand.Rand
	last   string
	row    []float64
}

// apply adds a node whose inputs are given by format, with the chain's end as %s.
func (c *onnxChain) apply(format string, f func(j int, v float64) float64, attributes ...wireBuilder) {
	name := fmt.Sprint("n", len(c.nodes))
	c.add(name+" = "+fmt.Sprintf(format, c.last), attributes...)
	c.last = name
	for j, v := range c.row {
		c.row[j] = f(j, v)
	}
}

func (c *onnxChain) constant(dims ...int64) (string, []float64) {
	name, values := fmt.Sprint("c", len(c.constants)), uniform(c.random, int(onnxSize(dims)), 0.5, 1.5)
	c.reals(name, dims, values...)
	return name, values
}

func (c *onnxChain) scale() {
	for range c.random.IntN(4) {
		name, k := c.constant(int64(len(c.row)))
		switch c.random.IntN(6) {
		case 0:
			c.apply("Add "+name+" %s", func(j int, v float64) float64 { return k[j] + v })
		case 1:
			c.apply("Sub %s "+name, func(j int, v float64) float64 { return v - k[j] })
		case 2:
			c.apply("Sub "+name+" %s", func(j int, v float64) float64 { return k[j] - v })
		case 3:
			c.apply("Mul %s "+name, func(j int, v float64) float64 { return v * k[j] })
		case 4:
			c.apply("Div %s "+name, func(j int, v float64) float64 { return v / k[j] })
		default:
			names, p := name, [][]float64{k}
			for range 3 {
				name, k := c.constant(int64(len(c.row)))
				names, p = names+" "+name, append(p, k)
			}
			c.apply("BatchNormalization %s "+names, func(j int, v float64) float64 {
				return (v-p[2][j])/math.Sqrt(p[3][j]+0.25)*p[0][j] + p[1][j]
			}, onnxFloatAttr("epsilon", 0.25))
		}
	}
}

func TestReadONNXFoldsAnyChainInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		r := seeded(seed)
		input := uniform(r, 1+r.IntN(5), -2, 2)
		c := onnxChain{newONNXSketch(int64(len(input))), r, "x", slices.Clone(input)}
		if c.scale(); r.IntN(3) == 0 {
			c.reals("lo", nil, -1).reals("hi", nil, 0.5)
			c.apply("Clip %s lo hi", func(_ int, v float64) float64 { return min(max(v, -1), 0.5) })
			c.scale()
		}
		for range 1 + r.IntN(3) {
			x, units := NewMatrix(1, len(c.row), c.row), 1+r.IntN(5)
			name, w := c.constant(int64(len(c.row)), int64(units))
			c.row = x.Mul(NewMatrix(len(c.row), units, w)).Row(0)
			c.apply("MatMul %s "+name, func(_ int, v float64) float64 { return v })
			if c.scale(); r.IntN(3) > 0 {
				c.apply("Tanh %s", func(_ int, v float64) float64 { return math.Tanh(v) })
				c.scale()
			}
		}
		r.Shuffle(len(c.nodes), reflect.Swapper(c.nodes))
		net, err := readONNXBytes(c.file(c.last))
		noError(t, err)
		wantClose(t, seed, must(net.Query(input)), c.row, 1e-11)
	}
}
