package onnx

// An operator says what a node gives, from its args and attributes.
type operator struct {
	inputs int // at most
	apply  func(*node) (value, error)
}

// operators holds the operators that are read, but for Options.Activations, by domain and name.
var operators = map[[2]string]operator{
	{"", "Gemm"}:               {3, (*node).gemm},
	{"", "MatMul"}:             {2, (*node).matMul},
	{"", "Add"}:                {2, (*node).arithmetic},
	{"", "Sub"}:                {2, (*node).arithmetic},
	{"", "Mul"}:                {2, (*node).arithmetic},
	{"", "Div"}:                {2, (*node).arithmetic},
	{mlDomain, "Scaler"}:       {1, (*node).scaler},
	{"", "BatchNormalization"}: {5, (*node).batchNorm},
	{"", "Clip"}:               {3, (*node).clip},
	{"", "ReduceSum"}:          {2, (*node).reduceSum},
	{"", "Neg"}:                {1, (*node).negate},

	{"", "Max"}:  {2, (*node).maximum},
	{"", "Erf"}:  {1, (*node).subexpression},
	{"", "Erfc"}: {1, (*node).subexpression},
	{"", "Pow"}:  {2, (*node).power},

	{"", "Constant"}:  {0, (*node).constant},
	{"", "Identity"}:  {1, (*node).identity},
	{"", "Dropout"}:   {3, (*node).dropout},
	{"", "Cast"}:      {1, (*node).cast},
	{"", "Flatten"}:   {1, reshaping((*node).flatten)},
	{"", "Reshape"}:   {2, reshaping((*node).reshape)},
	{"", "Squeeze"}:   {2, reshaping((*node).squeeze)},
	{"", "Unsqueeze"}: {2, reshaping((*node).unsqueeze)},
	{"", "Transpose"}: {1, (*node).transpose},
	{"", "Shape"}:     {1, (*node).shape},
	{"", "Gather"}:    {2, (*node).gather},
	{"", "Concat"}:    {maxOperands, (*node).concat},

	{"", "ArgMax"}:                      {1, (*node).argMax},
	{mlDomain, "ArrayFeatureExtractor"}: {2, (*node).lookUpLabel},
	{mlDomain, "Binarizer"}:             {1, (*node).binarizer},
	{mlDomain, "ZipMap"}:                {1, (*node).zipMap},
}
