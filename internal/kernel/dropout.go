package kernel

// A Dropout drops each value with some probability, and scales up the rest to keep the mean.
// The choice is a hash of the value's position and the key, so the backward pass makes it
// again without a mask.
type Dropout struct {
	Key  uint32 // read when an op runs
	Rate float64
}

func (d *Dropout) gain() float64 { return 1 / (1 - d.Rate) }

// The factors of MurmurHash3's finaliser.
const mix1, mix2 = 0x85ebca6b, 0xc2b2ae35

// Drop sets dst to src after dropout. The position of the first value is given, and the
// others follow as in memory.
func (p *Program[T]) Drop(d *Dropout, position int, b Block, dst, src []T) {
	p.eachPiece(b, op[T]{kind: opDrop, position: position, a: src, b: src, c: dst, s: []T{T(d.gain())},
		key: &d.Key, threshold: int32(int64(d.Rate*(1<<32)) - 1<<31)})
}

// DroppedReLUSlope is Drop of the errors and then the Slope of ReLU, in one step. It takes the
// values after their dropout, which are zero wherever either would give zero.
func (p *Program[T]) DroppedReLUSlope(d *Dropout, b Block, deltas, errors, dropped []T) {
	p.eachPiece(b, op[T]{kind: opLeakySlope, a: errors, b: dropped, c: deltas, s: []T{0, T(d.gain())}})
}

// drop is the portable twin, for row i.
func (o *op[T]) drop(c, a []T, i int) {
	first, factors := *o.key+uint32(o.position+i*o.cRow), [2]T{0, o.s[0]}
	for j, v := range a {
		x := first + uint32(j)
		x = (x ^ x>>16) * mix1
		x = (x ^ x>>13) * mix2
		// The sign of the difference picks the factor, since a branch is a coin toss.
		c[j] = v * factors[uint64(int64(o.threshold)-int64(int32(x)))>>63]
	}
}
