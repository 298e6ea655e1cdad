package kernel

// A Dropout drops each value with some probability, and scales up the rest to keep the mean.
// The choice is a hash of the value's position and the key, so the backward pass makes it
// again without a mask.
type Dropout struct {
	Key  uint32 // read when an op runs
	Rate float64
}

// The factors of MurmurHash3's finaliser.
const mix1, mix2 = 0x85ebca6b, 0xc2b2ae35

// Drop sets dst to src after dropout. The position of the first value is given, and the
// others follow as in memory.
func (p *Program[T]) Drop(d *Dropout, position int, b Block, dst, src []T) {
	p.eachPiece(b, op[T]{kind: opDrop, position: position, a: src, b: src, c: dst, s: []T{T(1 / (1 - d.Rate))},
		key: &d.Key, threshold: int32(int64(d.Rate*(1<<32)) - 1<<31)})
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
