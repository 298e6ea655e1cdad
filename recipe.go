package backprop

import "cmp"

// followRecipe fits without a named optimiser.
func (t *trainer[T]) followRecipe(c course, restarts int) (Report, error) {
	c.settings, c.epochs = Adam{}.settings(&t.cfg), cmp.Or(c.epochs, 200)
	return t.bestOf(c, restarts)
}
