package tabulate

import "testing"

func TestNumbersShareAMarkAndAUnit(t *testing.T) {
	checkColumns(t, Plan{}, nil, map[string]string{
		"1|NA|-2.5":              "1234.5: 1 NaN -2.5",
		"1,5|unknown|2":          "1234,5: 1.5 NaN 2",
		"1,200|980.5":            "1,234.5: 1200 980.5",
		"1.200|980,5":            "1.234,5: 1200 980.5",
		"1.200|3.400":            "1234.5: 1.2 3.4",
		"$1,200|($5)|$-":         "1,234.5 $: 1200 -5 0",
		"0|1 year|2 years":       "1234 year: 0 1 2",
		"5%|12.5%":               "1234.5 %: 5 12.5",
		"%dccm*13":               "1234 ccm: 100 101 102",
		"true|FALSE|1|None":      "1234: 1 0 1",
		"None*2000|2.5":          "1234.5: NaN",
		"5|1,200":                `row 1: "1,200" could be 1.2 or 1200`,
		"1.200 €":                `row 0: "1.200 €" could be`,
		"1.5|2.5|3,5":            `row 2: "3,5" does not have the column's decimal mark`,
		"%d kg*50|%d g*40":       `row 50: "100 g" is not in "kg"`,
		"$5|€6|$7":               `row 1: "€6" is not in "$"`,
		"950|1.2k|980":           `row 1: "1.2k" has a unit`,
		"1|Inf":                  `row 1: "Inf" is not a finite number`,
		"true|false|true|flase":  `row 3: "flase" is not true or false`,
		"1|2021-03-01|3":         `row 1: "2021-03-01" is not a number`,
		"%d.5*5000|oops|%d.5*99": `row 5000: "oops" is not a number`,
	})
	checkColumns(t, Plan{IsCommaUsual: true}, nil, map[string]string{"1.200": "row 0"})
	checkColumns(t, Plan{Decimal: ','}, nil, map[string]string{"1.200": "1.234,5: 1200", "1.5": `row 0: "1.5" does not have`})
}

func TestOtherColumnsSettleAMark(t *testing.T) {
	beside := func(cells ...string) (plan Plan) {
		for _, cell := range cells {
			plan.Inputs = append(plan.Inputs, columnOf(cell))
		}
		return plan
	}
	checkColumns(t, beside("0.5"), nil, map[string]string{"1,200": "1,234.5: 1200"})
	checkColumns(t, beside("0,5"), nil, map[string]string{"1,200": "1234,5: 1.2", "1.200": "1.234,5: 1200", "1.5": "1234.5: 1.5"})
	checkColumns(t, beside("0,5", "0.5"), nil, map[string]string{"1.200": "row 0"})
	checkColumns(t, beside("0.5"), knownAs("1.234,5"), map[string]string{"1.200": "row 0"})
}

func TestANetworkHoldsNumbersToItsFormat(t *testing.T) {
	checkColumns(t, Plan{}, knownAs("1.234,5 kg"), map[string]string{
		"1.200 kg|5": "1.234,5 kg: 1200 5", "1.200|2.5": "1234.5: 1.2 2.5", "5|6 g": `row 1: "6 g" is not in "kg"`, "007|008": "1234: 7 8",
	})
	checkColumns(t, Plan{}, knownAs("1234"), map[string]string{"$5": `row 0: "$5" has a unit`, "a*9": `row 0: "a" is not a number (9 such rows)`})
}
