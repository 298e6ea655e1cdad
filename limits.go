package backprop

// The limits on a network, far above real use. They let a mistake or a hostile
// file be refused before it costs memory. The README states them.
const (
	maxLayers    = 1 << 10 // entries in Config.Layers
	maxWidth     = 1 << 20 // units in one layer
	maxUnits     = 1 << 22 // units in all layers
	maxWeights   = 1 << 26 // weights and biases
	maxCodeCells = 1 << 22 // values in Config.Codes
	maxNameBytes = 1 << 12 // one feature or class name
)
