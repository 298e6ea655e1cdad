package tabulate

import "testing"

func TestCategoriesThatLookLikeNumbers(t *testing.T) {
	checkColumns(t, Plan{}, nil, map[string]string{
		"north*9|5":                       "2 categories",
		"a|b|c|1":                         "4 categories",
		"None*2000|Shed":                  "2 categories",
		"None*3":                          "1 categories",
		"<=50K|>50K":                      "2 categories",
		"0*200|1*99|2*50|3+":              "4 categories",
		"1*9|1.5*9|2*9|2.5+*2":            "4 categories",
		"2*30|4*30|more*3":                "3 categories",
		"<1*5|%d*20|%d*20|>120*5":         "22 categories",
		"0%*60|1 - 10%*9|100%*9":          "3 categories",
		"500 g*9|1 kg*9":                  "2 categories",
		"true*9|false*9|maybe*9":          "3 categories",
		"0-2*30|5-Mar*3|8-Jun*3|11-Sep*3": "4 categories",
		"2wd*9|4wd*9":                     "2 categories",
		"1st|2nd|3rd":                     "3 categories",
		"02134|10001|00501":               "3 categories",
		"%d*300|AB %d*20":                 "320 categories",
		"%d*30|pc %d|STON/O2. %d|A/5 %d":  "33 categories",
		"%d*30|%dB*3":                     "33 categories",
		"2009-10|2012-13|2013-14|2014-15": "4 categories",
	})
}

func TestMeasurementsNeverBecomeCategories(t *testing.T) {
	checkColumns(t, Plan{}, nil, map[string]string{
		"1|oops":                    "row 1",
		"1*200|2*200|3*200|4r*2":    "row 600",
		"1*2000|2*2000|tbd*9":       "row 4000",
		"%d*13|%d*13|tbd*9":         "row 26",
		"1.5*9|2.5*9|tbd*9":         "row 18",
		"%d*30|About %d*9":          "row 30",
		"%d*9|tbd*3":                "row 9",
		"%d*60|%d*60|160+*9":        "row 120",
		"%d.5*30|<0.5*90":           "row 30",
		"%d*30|about %d*9":          "row 30",
		"%d.5*30|AB %d*9":           "row 30",
		"%d*300|AB %d*9":            "row 300",
		"$5|$6|free":                "row 2",
		"unknown*90|1|2|3":          "1234: NaN",
		"07|25|31":                  "1234: 7 25 31",
		"07|08|5":                   "1234: 7 8 5",
		"007.5|012.5":               "1234.5: 7.5",
		"5kg|6kg":                   "1234 kg: 5 6",
		"%d*25|%d*25|a*9|b*9|c*9|d": "row 50",
	})
	numeric := func(c *Column) { c.Holds = ValuesOrGaps }
	checkColumns(t, Plan{}, numeric, map[string]string{
		"<0.5|2|tbd": "1234: NaN 2 NaN", "0930|0745": "1234: 930 745", "soon|1970-01-02": "date: NaN 86400", "5 kg|6 kg|7 g": "row 2",
	})
}
