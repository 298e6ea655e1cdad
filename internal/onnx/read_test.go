package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestReadOperators(t *testing.T) {
	typed := func(name string, elem elemType, size int64) wireBuilder {
		return wireBuilder{}.text(tensorName, name).integer(tensorType, int64(elem)).integer(tensorDims, size)
	}
	// The input is (1, −2), so z is (−5, −6).
	for name, c := range map[string]struct {
		graph *sketch
		want  []float64
	}{
		"Gemm's attributes": {newSquare().add("y = Gemm x w v", intAttribute("transA", 0), intAttribute("transB", 1), floatAttribute("alpha", 2), floatAttribute("beta", -1)), []float64{-8, -14}},
		"one bias for all":  {newSquare().add("y = ai.onnx:Gemm x w half"), []float64{-4.5, -5.5}},
		"no bias":           {newSquare().add("y = Gemm x w _"), []float64{-5, -6}},
		"transposed":        {newSquare().add("t = Transpose w").add("y = MatMul x t"), []float64{-3, -5}},
		"masked input":      {newSquare().add("m = Mul mask x").add("y = MatMul m w"), []float64{-6, -8}},
		"masked output":     {newSquare().add("m = Mul z mask").add("y = Add m v"), []float64{2, -2}},
		"no leak":           {newSquare().add("y = LeakyRelu z", floatAttribute("alpha", 0)), []float64{0, 0}},
		"default leak":      {newSquare().add("y = LeakyRelu z"), []float64{-5 * float64(float32(0.01)), -6 * float64(float32(0.01))}},
		"one bound":         {newSquare().add("c = Clip x _ half").add("y = MatMul c w"), []float64{-5.5, -7}},
		"old Clip": {newSquare().with(func(s *sketch) { s.opset = 9 }).
			add("c = Clip x", floatAttribute("min", 0)).add("y = MatMul c w"), []float64{1, 2}},
		"complement":       {newSquare().add("p = Sigmoid z").add("y = Sub one p"), []float64{logistic(5), logistic(6)}},
		"newest opset":     {newSquare().with(func(s *sketch) { s.opset = 28 }).add("y = Neg z"), []float64{5, 6}},
		"empty statistics": {newSquare().add("y _ _ = BatchNormalization z v mask mask v", floatAttribute("epsilon", 0)), []float64{-5 * math.Sqrt2, -13}},
		"dead nodes":       {newSquare().add("unused = Cosh z").add("y = Identity z"), []float64{-5, -6}},
		"Dropout": {newSquare().tensor(typed("off", elemBool, 1).bytes(tensorRaw, []byte{0})).
			add("y kept = Dropout z half off", intAttribute("seed", 1)), []float64{-5, -6}},
		"one row": {newSquare().with(func(s *sketch) { s.dims = []int64{2} }).add("y = Add z v"), []float64{-3, -2}},
		"integer input": {newSquare().with(func(s *sketch) { s.elem = elemInt64 }).
			add("c = Cast x", intAttribute("to", 11)).add("y = MatMul c w"), []float64{-5, -6}},
		"channels": {newSquare().with(func(s *sketch) { s.dims = []int64{3, 2, 1} }).add("m = Mul x column").
			add("n = BatchNormalization m v mask mask v", floatAttribute("epsilon", 0)).add("f = Flatten n").add("y = MatMul f w"),
			[]float64{math.Sqrt2 + 9, 2*math.Sqrt2 + 12}},
		"shapes": {newSquare().list("axes", -1, 1).list("keep", 0, -1).add("u = Unsqueeze z axes").add("r = Reshape u keep").
			add("y = MatMul r column"), []float64{1}},
		"constant nodes": {newSquare().add("a = Constant", intAttribute("value_int", -3)).add("b = Cast a", intAttribute("to", 1)).
			add("c = Cast b", intAttribute("to", 11)).add("d = Constant", intsAttribute("value_ints", -1)).
			add("m = Mul z c").add("y = Reshape m d"), []float64{15, 18}},
		"raw int32": {newSquare().tensor(typed("i", elemInt32, 1).bytes(tensorRaw, []byte{0xfe, 0xff, 0xff, 0xff})).
			add("c = Cast i", intAttribute("to", 11)).add("y = Div z c"), []float64{2.5, 3}},
		"unpacked floats": {newSquare().tensor(typed("f", elemFloat, 2).float(tensorFloats, 1).float(tensorFloats, 3)).
			add("c = Cast f", intAttribute("to", 11)).add("y = Sub z c"), []float64{-6, -9}},
	} {
		t.Run(name, func(t *testing.T) {
			wantAnswer(t, c.graph.file(), []float64{1, -2}, c.want, 1e-12)
		})
	}
}

// A chain is a random graph, with the value that a row has reached in it.
type chain struct {
	*sketch
	random *rand.Rand
	last   string
	row    []float64
}

// apply adds a node whose inputs are given by format, with the chain's end as %s.
func (c *chain) apply(format string, f func(j int, v float64) float64, attributes ...wireBuilder) {
	name := fmt.Sprint("n", len(c.nodes))
	c.add(name+" = "+fmt.Sprintf(format, c.last), attributes...)
	c.last = name
	for j, v := range c.row {
		c.row[j] = f(j, v)
	}
}

func (c *chain) constant(dims ...int64) (string, []float64) {
	name, values := fmt.Sprint("c", len(c.constants)), uniform(c.random, int(product(dims)), 0.5, 1.5)
	c.reals(name, dims, values...)
	return name, values
}

func (c *chain) scale() {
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
			}, floatAttribute("epsilon", 0.25))
		}
	}
}

func TestReadFoldsAnyChainInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		r := seeded(seed)
		input := uniform(r, 1+r.IntN(5), -2, 2)
		c := chain{newSketch(int64(len(input))), r, "x", slices.Clone(input)}
		if c.scale(); r.IntN(3) == 0 {
			c.reals("lo", nil, -1).reals("hi", nil, 0.5)
			c.apply("Clip %s lo hi", func(_ int, v float64) float64 { return min(max(v, -1), 0.5) })
			c.scale()
		}
		for range 1 + r.IntN(3) {
			x, units := c.row, 1+r.IntN(5)
			name, w := c.constant(int64(len(c.row)), int64(units))
			c.row = make([]float64, units)
			for i, weight := range w {
				c.row[i%units] += x[i/units] * weight
			}
			c.apply("MatMul %s "+name, func(_ int, v float64) float64 { return v })
			if c.scale(); r.IntN(3) > 0 {
				c.apply("Tanh %s", func(_ int, v float64) float64 { return math.Tanh(v) })
				c.scale()
			}
		}
		r.Shuffle(len(c.nodes), reflect.Swapper(c.nodes))
		wantAnswer(t, c.file(c.last), input, c.row, 1e-11)
	}
}

func TestReadTwoLabelsThatScikitLearnTakesForTwoClasses(t *testing.T) {
	s := newSquare().addAll("p = Sigmoid z; q = Sub one p").add("flags = ml:Binarizer p", floatAttribute("threshold", 0.5)).
		add("both = Concat q p", intAttribute("axis", 1)).add("map = ml:ZipMap both", intsAttribute("classlabels_int64s", 0, 1))
	for _, scores := range []string{"both", "map"} {
		wantAnswer(t, s.file("flags", scores), []float64{1, -2}, []float64{logistic(-5), logistic(-6)}, 1e-15)
	}
}

func TestReadOneOfSeveralOutputs(t *testing.T) {
	file := newSquare().addAll("policy = MatMul z w; value = MatMul z column; odd = Cosh z").
		add("map = ml:ZipMap policy", intsAttribute("classlabels_int64s", 7, 8)).file("odd", "policy", "value", "map")
	read := func(output string) (*Model, error) {
		options := testOptions
		options.Output = &output
		return Read(bytes.NewReader(file), options)
	}
	if m := must(read("value")); !slices.Equal(answerOf(m, []float64{1, -2}), []float64{1}) || m.Labels != nil {
		t.Errorf("the value is %+v", m)
	}
	if m := must(read("policy")); !slices.Equal(answerOf(m, []float64{1, -2}), []float64{-23, -34}) || !slices.Equal(m.Labels, []string{"7", "8"}) {
		t.Errorf("the policy is %+v", m)
	}
	_, err := read("odd")
	wantRefusal(t, err, "Cosh")
	_, err = readBytes(file)
	wantRefusal(t, err, "Cosh", `["odd" "policy" "value" "map"]`, "ReadONNXOutput")
	if _, err = read("z"); !errors.As(err, new(OutputError)) {
		t.Errorf("an inner edge gives %v", err)
	}
}
