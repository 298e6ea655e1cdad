package onnx

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
)

// refusals returns files that must be refused, by a phrase of the error. Unless
// the phrase starts with a tilde, the error must also name the node "y".
func refusals() map[string][]byte {
	g := newSquare
	shaped := func(dims ...int64) *sketch { return g().with(func(s *sketch) { s.dims = dims }) }
	opset := func(v int64) *sketch { return g().with(func(s *sketch) { s.opset = v }) }
	weights := func(t wireBuilder) []byte { return g().tensor(t).add("y = MatMul x u").file() }
	header := func(elem elemType) wireBuilder { return encodeTensor("u", elem, []int64{2, 2}, nil) }
	winner := func() *sketch { return g().add("best = ArgMax z", intAttribute("axis", 1)) }
	long := func(node string, count int) []byte {
		s := g().add("n0 = Identity z")
		for i := range count {
			s.add(fmt.Sprintf(node, i+1, i))
		}
		return s.file(fmt.Sprint("n", count))
	}
	return map[string][]byte{
		"operator is not supported": g().add("y = Cosh z").file(),
		`domain "com.example"`:      g().add("y = com.example:Relu z").file(),
		`attribute "gamma"`:         g().add("y = Relu z", floatAttribute("gamma", 1)).file(),
		`attribute "alpha"`:         g().add("y = LeakyRelu z", intAttribute("alpha", 1)).file(),
		"at most 1":                 g().add("y = Relu z z").file(),
		"no input":                  g().add("y = Identity").file(),
		"no dense value":            g().add("y = Constant").file(),
		"no branches":               g().add("y = Add z x").file(),
		"joins branches":            g().add("y = Concat z x", intAttribute("axis", 1)).file(),
		"a plain stack": g().add("s = MatMul x column").add("p = Sigmoid s").add("q = Sub half p").
			add("y = Concat q p", intAttribute("axis", 1)).file(),
		"it joins":            g().addAll("p = Sigmoid z; q = Sub one p").add("y = Concat q p", intAttribute("axis", 1)).file(),
		"ColumnTransformer":   g().list("s", 0).addAll("y = ml:ArrayFeatureExtractor x s; a = MatMul y w").file("a"),
		"some of the columns": g().list("s", 0).add("y = Gather x s", intAttribute("axis", 1)).file(),
		"tanh approximation":  g().add("y = Gelu z", stringAttribute("approximate", "tanh")).file(),
		"use the exact GELU":  g().addAll("y = Mul z z; c = Mul z y").file("c"),
		"to a power":          g().add("y = Pow z one").file(),
		"alpha is 0.5":        g().add("y = Elu z", floatAttribute("alpha", 0.5)).file(),
		"gate is a constant":  g().add("y = Swish z", floatAttribute("alpha", 0)).file(),
		"part of GELU":        g().add("y = Erf z").file(),
		"two branches":        g().addAll("e = Erf z; y = Mul z e").file(),
		"only in SiLU":        g().addAll("p = Sigmoid x; y = Mul z p").file(),
		"it multiplies":       g().addAll("s = Add z one; p = Sigmoid s; y = Mul z p").file(),
		"exp(min(z, 0))":      g().addAll("e = Exp z; s = Sub e one; y = Max z s").file(),
		"follows a LogSoft":   g().addAll("s = LogSoftmax z; y = MatMul s w").file(),
		"call eval":           g().add("y mean = BatchNormalization z v v v v").file(),
		"second output":       g().add("y = Softmax z").file("z", "y"),
		"its own output":      g().add("y = Relu a").add("a = Relu y").file(),
		`needs "nothing"`:     g().add("y = Relu nothing").file(),
		"defined twice":       g().add("y = Relu z").add("y = Tanh z").file(),
		"first output":        g().add("y kept = Dropout z").file("kept"),
		"transA":              g().add("y = Gemm x w", intAttribute("transA", 1)).file(),
		"input 0 must":        g().add("y = MatMul w x").file(),
		"be the rows":         g().add("y = Div one z").file(),
		"whole rows of 6":     shaped(0, 3, 2).add("y = MatMul x w").file(),
		"whole rows of 2":     g().list("s", -1, 1).list("t", 1, 2).add("r = Reshape z s").add("u = Reshape v t").add("y = MatMul r u").file(),
		"each row of 2":       shaped(2, 2).add("y = Add z w").file(),
		"new shape":           g().list("s", 1, 2).add("y = Reshape z s").file(),
		"axes":                g().list("s", 1).add("y = Squeeze z s").file(),
		"axis 0":              g().add("y = Softmax z", intAttribute("axis", 0)).file(),
		"two or more":         g().add("s = MatMul x column").add("y = Softmax s").file(),
		"follows a Soft":      g().add("s = Softmax z").add("y = MatMul s w").file(),
		"one to each":         g().add("r = Relu z").add("y = Tanh r").file(),
		"from 0 to 1":         g().add("y = LeakyRelu z", floatAttribute("alpha", 2)).file(),
		"one slope":           g().add("r = LeakyRelu z").add("s = MatMul r w").add("y = LeakyRelu s", floatAttribute("alpha", 0.5)).file(),
		"max(z":               g().add("m = Mul z v").add("y = Max z m").file(),
		"can be clipped":      g().add("y = Clip z half one").file(),
		"no finite range":     g().add("y = Clip x one half").add("s = MatMul y w").file("s"),
		"raw input":           g().list("s", 1).add("t = ReduceSum z s").add("y = Div z t").file(),
		"row's total":         g().list("s", 0).add("y = ReduceSum x s").file(),
		"cast to int64":       g().add("y = Cast z", intAttribute("to", 7)).file(),
		"cast to float16":     g().add("y = Cast z", intAttribute("to", 10)).file(),
		"cast to double":      g().add("s = Shape x").add("y = Cast s", intAttribute("to", 11)).add("d = Div z y").file("d"),
		"transposed":          g().add("y = Transpose z").file(),
		"training mode":       g().add("y = BatchNormalization z v v v v", intAttribute("training_mode", 1)).file(),
		"eval()":              g().list("on", 1).add("y = Dropout z half on").file(),
		"column 0":            g().add("y = Div z mask").file(),
		"by zero":             g().add("r = Relu z").add("y = Mul r mask").file(),
		"no dense layer":      g().add("y = Mul x v").file(),
		"no such output":      g().add("y = Shape z").file(),
		"the scores too":      winner().add("y = Identity best").file(),
		"in each row":         g().add("y = ArgMax z").file("z", "y"),
		"with 0.5":            g().add("p = Sigmoid z").add("y = ml:Binarizer p").file("p", "y"),
		"3 labels":            g().add("y = ml:ZipMap z", intsAttribute("classlabels_int64s", 1, 2, 3)).file(),
		"labels differ": winner().list("l", 2, 1).add("a = ml:ArrayFeatureExtractor l best").
			add("y = ml:ZipMap z", intsAttribute("classlabels_int64s", 1, 2)).file("a", "y"),
		"NaN":                 weights(encodeTensor("u", elemDouble, []int64{2, 1}, []float64{1, math.NaN()})),
		"without quantising":  weights(header(3).bytes(tensorRaw, make([]byte, 4))),
		"external_data=False": weights(header(elemFloat).integer(tensorLocation, 1)),
		"no whole number":     weights(header(elemFloat).bytes(tensorRaw, make([]byte, 17))),
		"claims the shape":    weights(encodeTensor("u", elemFloat, []int64{2, 1 << 25}, []float64{1, 2})),
		"but holds 0":         weights(encodeTensor("u", elemFloat, []int64{1 << 32, 1 << 32}, nil)),

		"~opset 6":            opset(6).file("z"),
		"~opset 29":           opset(29).file("z"),
		"~fixed number":       shaped(0, 0).file("z"),
		"~from 1 to 1048576":  shaped(0, 1<<40).file("z"),
		"~rows of 1048576":    shaped(0, 1<<20).add("m = Mul x half").add("y = MatMul m w").file(),
		"~is of float16":      g().with(func(s *sketch) { s.elem = 10 }).file("z"),
		"~has 0 inputs":       g().reals("x", nil, 1).file("z"),
		`~defines "v" twice`:  g().reals("v", nil, 1).file("z"),
		"~64 scalings":        long("n%d = Mul n%d one", maxScalings+1),
		"~too many layers":    long("n%d = MatMul n%d w", 100),
		"~limit of 16":        g().add("y = Concat" + strings.Repeat(" z", 17)).file(),
		"~cut short":          binary.AppendUvarint(wireBuilder{}.key(modelGraph, wireBytes), maxBytes/2),
		"~not an ONNX file":   []byte("sepal,petal\n1,2\n"),
		"~one that is damage": nil,
	}
}

func TestReadRefuses(t *testing.T) {
	for phrase, file := range refusals() {
		t.Run(phrase, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readBytes(file)
			runtime.ReadMemStats(&after)
			phrase, general := strings.CutPrefix(phrase, "~")
			if wantRefusal(t, err, phrase); !general {
				wantRefusal(t, err, `node "y"`)
			}
			if spent := after.TotalAlloc - before.TotalAlloc; spent > uint64(1<<20+100*len(file)) {
				t.Errorf("refusing %d bytes took %d bytes", len(file), spent)
			}
		})
	}
}

func TestReadBoundsComputedConstants(t *testing.T) {
	s := newSketch(64).reals("t0", []int64{64, 64}, make([]float64, 64*64)...).add("y = MatMul x t100")
	for i := range 100 {
		s.add(fmt.Sprintf("t%d = Transpose t%d", i+1, i))
	}
	_, err := readBytes(s.file())
	wantRefusal(t, err, "Transpose", "constant folding")
}

func TestReadStopsReadingAtALimit(t *testing.T) {
	padding := make([]byte, 1<<20)
	for phrase, file := range map[string][]byte{
		"limit of 1073741824 bytes": append(binary.AppendUvarint(wireBuilder{}.key(modelGraph, wireBytes), maxBytes), padding...),
		"limit of 32768 fields":     bytes.Repeat(wireBuilder{}.integer(modelIR, 7), len(padding)/2),
		"not an ONNX file":          padding,
	} {
		r := bytes.NewReader(file)
		_, err := Read(r, testOptions)
		if wantRefusal(t, err, phrase); r.Len() < len(file)/2 {
			t.Errorf("%s: only %d of %d bytes were left unread", phrase, r.Len(), len(file))
		}
	}
}

func TestReadQuotesNames(t *testing.T) {
	name := "a\n\x1b[2J\"%s" + strings.Repeat("<b>", 1000)
	for _, file := range [][]byte{
		newSquare().add(name + " = " + name + " z").file(name),
		newSquare().add("y = " + name + ":Relu z").file(),
		newSquare().add("y = Relu " + name).file(),
		newSquare().add("y = Relu z", intAttribute(name, 1)).file(),
	} {
		_, err := readBytes(file)
		if wantRefusal(t, err, `"a\n\x1b[2J\"%s<b>`); len(err.Error()) > 400 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	}
}
