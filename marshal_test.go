package backprop

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"testing"

	"github.com/backprop/backprop/internal/modelfile"
)

func TestConfigSurvivesJSONAndGob(t *testing.T) {
	r := seeded(1)
	configs := []Config{everyFieldNetwork(true).Config(), {Layers: []int{1, 1}, InputScale: &Normalizer{}}}
	for range 50 {
		configs = append(configs, dressedConfig(r, 6))
	}
	for _, cfg := range configs {
		for _, got := range viaEncodings(t, cfg) {
			if !reflect.DeepEqual(got, cfg) {
				t.Fatalf("got %+v, want %+v", got, cfg)
			}
		}
	}
}

func TestDatasetSurvivesJSONAndGob(t *testing.T) {
	data := randomData(seeded(2), 3, 4, 2)
	data.RowWeights, data.Features = []float64{1, 0, 2}, trickyNameList(4)
	for _, want := range []Dataset{data, {Inputs: new(Matrix), Features: []string{"a"}}} {
		for _, got := range viaEncodings(t, want) {
			if string(must(json.Marshal(got))) != string(must(json.Marshal(want))) || got.Inputs.String() != want.Inputs.String() {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	}
}

func TestJSONOfValues(t *testing.T) {
	scale := must(must(NewNormalizer([]float64{0, 1}, []float64{2, 3})).Clipped(-1, 1))
	got := must(json.Marshal([]any{*scale, *NewShares(), Normalizer{}, *NewMatrix(2, 2, []float64{1, 2, 3, 0.1}), Matrix{}}))
	if want := `[{"Offsets":[0,1],"Scales":[2,3],"Clip":[-1,1]},{"Shares":true},{},[[1,2],[3,0.1]],[]]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := json.Marshal(NewMatrix(2, 1, []float64{0, math.NaN()}))
	wantError(t, err, ErrValue, "row 1")
}

func TestBadNormalizersAndMatricesAreRefused(t *testing.T) {
	scale, m := NewShares(), NewMatrix(1, 1, []float64{7})
	for _, text := range []string{``, `[]`, `{}{}`, `{"Offset":[1]}`, `{"Offsets":[1]}`, `{"Offsets":[1],"Scales":[0]}`, `{"Offsets":[null],"Scales":[1]}`, `{"Clip":[1]}`, `{"Clip":[2,1]}`} {
		wantError(t, scale.UnmarshalJSON([]byte(text)), ErrFormat, "Normalizer")
	}
	for _, text := range []string{`{}`, `[1]`, `[[]]`, `[[1],[2,3]]`, `[[1,null]]`, `[[1e999]]`, `[["1"]]`} {
		wantError(t, m.UnmarshalJSON([]byte(text)), ErrFormat, "Matrix")
	}
	whole := must(NewMatrix(2, 3, nil).MarshalBinary())
	for at := range whole {
		wantError(t, m.UnmarshalBinary(whole[:at]), ErrFormat)
	}
	for _, shape := range [][2]uint64{{1 << 32, 1 << 32}, {math.MaxUint64, 0}} {
		wantError(t, m.UnmarshalBinary(modelfile.Order.AppendUint64(modelfile.Order.AppendUint64(nil, shape[0]), shape[1])), ErrFormat)
	}
	noError(t, scale.UnmarshalJSON([]byte("null")))
	if !scale.steps.Shares || m.String() != "7" {
		t.Errorf("a refusal changed the value: %+v, %v", scale, m)
	}
}

func FuzzUnmarshalJSON(f *testing.F) {
	net := everyFieldNetwork(true)
	for _, v := range []any{net, savedContents(net), net.Config().InputScale, NewMatrix(2, 2, nil), nil} {
		f.Add(must(json.Marshal(v)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		texts := [][]byte{data}
		if contents := []byte(nil); json.Unmarshal(data, &contents) == nil {
			texts = append(texts, must(json.Marshal(framedFile(contents))))
		}
		for _, text := range texts {
			into := net.Clone()
			wantSoundOrRefused(t, into, into.UnmarshalJSON(text))
		}
		for _, pair := range [][2]json.Unmarshaler{{new(Normalizer), new(Normalizer)}, {new(Matrix), new(Matrix)}} {
			if err := pair[0].UnmarshalJSON(data); err != nil {
				wantError(t, err, ErrFormat)
			}
			if noError(t, json.Unmarshal(must(json.Marshal(pair[0])), pair[1])); !reflect.DeepEqual(pair[0], pair[1]) {
				t.Fatalf("%+v came back as %+v", pair[0], pair[1])
			}
		}
	})
}

func TestMatrixAndNormalizerSurviveByValue(t *testing.T) {
	matrix, scale := *NewMatrix(1, 2, []float64{3, 0.5}), *must(NewNormalizer([]float64{1}, []float64{2}))
	type values struct {
		Matrix       Matrix
		Scale, Empty Normalizer
		ByName       map[string]Matrix
	}
	want := values{Matrix: matrix, Scale: scale, ByName: map[string]Matrix{"a": matrix}}
	for i, got := range viaEncodings(t, want) {
		if alone := viaEncodings(t, matrix)[i]; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(alone, matrix) {
			t.Errorf("got %+v and %+v, want %+v", got, alone, want)
		}
		if alone := viaEncodings(t, scale)[i]; !reflect.DeepEqual(alone, scale) {
			t.Errorf("got %+v, want %+v", alone, scale)
		}
	}

	// The first release wrote this file.
	type pointers struct {
		Matrix             *Matrix
		Scale, Empty, None *Normalizer
	}
	var old pointers
	noError(t, gob.NewDecoder(bytes.NewReader(must(os.ReadFile("testdata/values.gob")))).Decode(&old))
	for _, got := range append(viaEncodings(t, old), old) {
		if want := (pointers{&matrix, &scale, &Normalizer{}, nil}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
