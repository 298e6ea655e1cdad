package csvtable

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
)

// checkFormat refuses the other formats that data for learning comes in, which would
// pass for tables of text.
func checkFormat(head [][]byte) error {
	lines := slices.DeleteFunc(slices.Clone(head), func(line []byte) bool {
		line = bytes.TrimSpace(line)
		return len(line) == 0 || line[0] == '#' || line[0] == '%'
	})
	const settle = "; convert it to CSV, or set CSVOptions.Separator if it is a plain table"
	switch {
	case len(lines) == 0:
	case arffPattern.Match(lines[0]):
		return errorf(BadFile, "the file is in Weka's ARFF format; convert it to CSV, or set CSVOptions.SkipLines to pass over all up to @data, and Label")
	case isLibsvm(lines):
		return errorf(BadFile, "the file is in libsvm's sparse format"+settle)
	case isFANN(lines):
		return errorf(BadFile, "the file is in FANN's training format"+settle)
	}
	return nil
}

var (
	arffPattern   = regexp.MustCompile(`^\s*(?i:@relation|@attribute)\s`)
	libsvmPattern = regexp.MustCompile(`^\s*[-+.,\deE]+(\s+(qid|0|[1-9]\d*):[-+.\deE]+)*\s*(#.*)?$`)
)

// isLibsvm reports whether lines hold a label and then pairs such as 3:0.5.
func isLibsvm(lines [][]byte) bool {
	lines = lines[:min(len(lines), 20)]
	return slices.ContainsFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(":")) && !bytes.Contains(line, []byte("#")) }) &&
		!slices.ContainsFunc(lines, func(line []byte) bool { return !libsvmPattern.Match(line) })
}

// isFANN reports whether the first line counts the pairs, inputs and outputs, and
// lines of inputs and of outputs take turns below it.
func isFANN(lines [][]byte) bool {
	var counts []int
	for field := range bytes.FieldsSeq(lines[0]) {
		count, err := strconv.Atoi(string(field))
		if counts = append(counts, count); err != nil || count < 1 || len(counts) > 3 {
			return false
		}
	}
	if len(counts) < 3 || len(lines) < 3 {
		return false
	}
	for i, line := range lines[1:] {
		if len(bytes.Fields(line)) != counts[1+i%2] {
			return false
		}
	}
	// Three inputs and three outputs look like a table, so the count must agree too.
	return counts[1] != 3 || counts[2] != 3 || len(lines)/2 == counts[0] || len(lines) >= enoughRows && counts[0] > len(lines)/2
}
