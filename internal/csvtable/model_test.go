package csvtable

import (
	"fmt"
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

func shopModel() *Model {
	return &Model{
		Inputs:  []celltext.Input{{Name: "x"}, {Name: "shop", Known: celltext.NewKnown([]string{"7", "north"})}, {Name: "y", Optional: true}},
		IsNamed: true,
		Outputs: []celltext.Input{{Name: "a"}, {Name: "b"}},
		Classes: []string{"a", "b"},
		Label:   "k",
	}
}

func TestReadForAModel(t *testing.T) {
	north, seven := shopModel().Inputs[1].Known.Read("north"), shopModel().Inputs[1].Known.Read("7")
	inputs := fmt.Sprint([]float64{1, north, 2, 3, seven, 4})
	single := &Model{Inputs: []celltext.Input{{Name: "x y"}}, IsNamed: true, Outputs: []celltext.Input{{Name: "z"}}}
	unnamed := &Model{Inputs: make([]celltext.Input, 2), Outputs: make([]celltext.Input, 1)}
	unlabelled := shopModel()
	unlabelled.Label = ""
	for _, c := range []struct {
		text  string
		model *Model
		want  string
	}{
		{"y,id,Shop,x\n2,5,NORTH,1\n4,6,7.0,3\n", shopModel(), inputs + " [] []"},
		{"K,x,shop,y,note,note\nB,1,north,2,$5,\nb,3,7,4,,odd\n", shopModel(), inputs + " [a b] [0 1 0 1]"},
		{"x,shop,y,k\n1,north,2,\n3,7,4,\n", shopModel(), inputs + " [] []"},
		{"x,shop,y,b,a\n1,north,2,1,0\n3,7,4,1,1\n", shopModel(), inputs + " [a b] [0 1 1 1]"},
		{"1,north,2,a\n3,7,4,b\n", shopModel(), inputs + " [a b] [1 0 0 1]"},
		{"1,north,2\n3,7,4\n", shopModel(), inputs + " [] []"},
		{"p,q,r\n1,2,3\n", unnamed, "[1 2] [r] [3]"},

		// Only a network that knows no name for its label takes the last column for it.
		{"x,shop,y,other\n1,north,2,a\n3,7,4,b\n", shopModel(), inputs + " [] []"},
		{"x,shop,y,other\n1,north,2,a\n3,7,4,b\n", unlabelled, inputs + " [a b] [1 0 0 1]"},
		{"x,shop,y,other\n1,north,2,p\n3,7,4,q\n", unlabelled, inputs + " [] []"},

		// Empty cells are a row wherever a row follows them.
		{"p,q\n,\n1,2\n\n,\n3,4\n,\n", unnamed, "[NaN NaN 1 2 NaN NaN 3 4] [] []"},
		{"x y\n1,5\n\n\"\"\n2\n\n", single, "[1.5 NaN NaN 2] [] []"},
		{"Report\nX_Y\n1\n", single, "[1] [] []"},
		{"1.5\n2\n", single, "[1.5 2] [] []"},
		{"z,x y\n5,1\n", single, "[1] [z] [5]"},
		{"z,x y\n,1\n?,2\n", single, "[1 2] [] []"},
	} {
		d, err := read(c.text, Options{Model: c.model})
		if got := fmt.Sprint(d.Inputs, d.targetNames(), d.Targets); err != nil || got != c.want {
			t.Errorf("%q\n got %s (%v)\nwant %s", c.text, got, err, c.want)
		}
	}
	o := Options{Model: shopModel()}
	checkRefuses(t, "x,z\n1,2\n", o, NoData, `["shop" "y"]`)
	checkRefuses(t, "1,north,2,9,9,9\n", o, NoData, "6 columns|Ignore")
	checkRefuses(t, "x,shop,x,y\n1,north,2,3\n", o, BadFile, "#1 and #3")
	checkRefuses(t, "x,shop,y,k\n1,7,0,a\n1,7,0,a\n1,7,0,c\n", o, BadFile, `line 4|"c"|network's classes`)
	checkRefuses(t, "x,shop,y,k\n1,7,0,a\n,,,\n1,7,0,a\n", o, BadFile, "line 3|DropMissingTargets")
	checkRefuses(t, "x,shop,y\nnear,7,1\n", o, BadFile, `line 2, column "x"`)
}
