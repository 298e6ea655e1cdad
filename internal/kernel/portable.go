package kernel

import "math"

// The portable twins of the vector kernels. See opKind for their equations.

// runPortable carries out o and reports whether it succeeded.
func (o *op[T]) runPortable(in, out []float64) bool {
	switch kind := o.kind; {
	case kind <= opTile6:
		o.tiles()
	case kind == opRow:
		o.row()
	case kind == opOuter:
		o.outer()
	case kind == opGather:
		o.gather()
	case kind == opScatter:
		o.scatter()
	case kind == opSparse:
		o.sparse()
	case kind == opSparseOuter:
		o.sparseOuter()
	case kind == opNonzero:
		o.nonzero()
	case kind == opDots:
		o.dots()
	case kind == opTranspose:
		o.transpose()
	case kind <= opLeakySlope:
		for i := range o.m {
			o.eachColumn(i)
		}
	case kind == opLoad:
		return o.load([...][]float64{InputPort: in, OutputPort: out}[o.port])
	case kind == opStore:
		return o.store(out)
	case kind == opCurve:
		o.curve(out, in)
	case kind == opDot:
		o.c[0] = Dot(o.a[:o.n], o.b)
	case kind == opBound:
		return o.bound()
	case kind == opCombine:
		Combine(o.c[:o.n], o.a, o.b, o.s[0], o.s[1])
	case kind == opMoments:
		addMoments(o.c, o.a[:o.n], o.cRow, o.s[0])
	case kind == opFlush:
		for j, v := range o.c[:o.n] {
			o.c[j] = Flush(v)
		}
	case kind == opSGD:
		stepSGD(o.c[:o.n], o.a, o.b, o.s)
	case kind == opAdam:
		stepAdam(o.c[:o.n], o.a, o.b, o.d, o.s)
	case o.call != nil:
		o.call()
	}
	return true
}

func (o *op[T]) tiles() {
	width := o.panelWidth()
	for panel := range o.panelCount() {
		b, c, d := o.b[panel*o.bPanel:], o.c[panel*o.cPanel:], o.d[panel*o.dPanel:]
		columns := min(width, o.n-panel*width)
		for i := range o.m {
			o.strip(c[i*o.cRow:][:columns], d[i*o.dRow:], o.a[i*o.aRow:], b, o.aCol)
		}
	}
}

func (o *op[T]) row() {
	for panel, j := 0, 0; j < o.n; panel, j = panel+1, j+o.bRow {
		o.strip(o.c[j:min(j+o.bRow, o.n)], o.d[panel*o.dPanel:], o.a, o.b[panel*o.bPanel:], 1)
	}
}

// strip sets c[j] = d[j] + Σ a[p·aCol]·b[p,j]. It may go on into the padding.
func (o *op[T]) strip(c, d, a, b []T, aCol int) {
	a = a[:(o.k-1)*aCol+1]
	j := 0
	for ; j+4 < len(c); j += 8 {
		sum8((*[8]T)(c[j:j+8]), (*[8]T)(d[j:]), a, b[j:], aCol, o.bRow)
	}
	if j < len(c) {
		sum4((*[4]T)(c[j:j+4]), (*[4]T)(d[j:]), a, b[j:], aCol, o.bRow)
	}
	activate(o.then, c, c)
}

// sum8 and sum4 keep that many sums in registers.
func sum8[T Float](c, d *[8]T, a, b []T, aCol, bRow int) {
	s0, s1, s2, s3, s4, s5, s6, s7 := d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]
	for p, at := 0, 0; uint(p) < uint(len(a)); p, at = p+aCol, at+bRow {
		x, w := a[p], (*[7]T)(b[at:at+7:at+7])
		s0 += x * w[0]
		s1 += x * w[1]
		s2 += x * w[2]
		s3 += x * w[3]
		// This bounds check also stops the compiler from starting all eight products
		// at once, for which amd64 lacks the registers.
		s7 += x * b[at+7]
		s4 += x * w[4]
		s5 += x * w[5]
		s6 += x * w[6]
	}
	c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7] = s0, s1, s2, s3, s4, s5, s6, s7
}

func sum4[T Float](c, d *[4]T, a, b []T, aCol, bRow int) {
	s0, s1, s2, s3 := d[0], d[1], d[2], d[3]
	for p, at := 0, 0; uint(p) < uint(len(a)); p, at = p+aCol, at+bRow {
		x, w := a[p], (*[4]T)(b[at:at+4:at+4])
		s0 += x * w[0]
		s1 += x * w[1]
		s2 += x * w[2]
		s3 += x * w[3]
	}
	c[0], c[1], c[2], c[3] = s0, s1, s2, s3
}

// outer may go on into the padding, where b is zero.
func (o *op[T]) outer() {
	for panel, j := 0, 0; j < o.n; panel, j = panel+1, j+o.cRow {
		addOuter(o.c[panel*o.cPanel:], o.a[:o.m], o.b[j:], min(o.cRow, o.n-j), o.cRow)
	}
}

func addOuter[T Float](c, a, b []T, columns, cRow int) {
	for j := 0; j < columns; j += 4 {
		y0, y1, y2, y3 := b[j], b[j+1], b[j+2], b[j+3]
		for i, x := range a {
			at := i*cRow + j
			w := (*[4]T)(c[at : at+4 : at+4])
			w[0] += x * y0
			w[1] += x * y1
			w[2] += x * y2
			w[3] += x * y3
		}
	}
}

func (o *op[T]) dots() {
	if o.live != nil && o.live[0] == 0 {
		return
	}
	for i := range o.m {
		sum := o.d[i]
		for panel, j := 0, 0; j < o.n; panel, j = panel+1, j+o.k {
			sum += Dot(o.a[j:min(j+o.k, o.n)], o.b[panel*o.bPanel+i*o.bRow:])
		}
		o.c[i] = sum
	}
}

func (o *op[T]) transpose() {
	for panel := range o.panels {
		c := o.c[panel*o.n*o.cRow:]
		for i := range o.m {
			for j, v := range o.b[panel*o.bPanel+i*o.bRow:][:o.n] {
				c[j*o.cRow+i] = v
			}
		}
	}
}

// eachColumn runs one of the element-wise kernels on row i.
func (o *op[T]) eachColumn(i int) {
	row := func(operand []T) []T { return operand[i*o.cRow:][:o.n] }
	c := row(o.c)
	switch o.kind {
	case opSigmoid:
		activate(Sigmoid, c, row(o.a))
	case opTanh:
		activate(Tanh, c, row(o.a))
	case opELU:
		activate(ELU, c, row(o.a))
	case opSiLU:
		activate(SiLU, c, row(o.a))
	case opGELU:
		activate(GELU, c, row(o.a))
	case opLeaky:
		for j, z := range row(o.a) {
			c[j] = max(z, o.s[0]*z)
		}
	case opExp:
		activate(Exp, c, row(o.a))
	case opDrop:
		o.drop(c, row(o.a), i)
	case opShift:
		top := c[0]
		for _, z := range c {
			top = max(top, z)
		}
		for j := range c {
			c[j] -= top
		}
	case opNormalize:
		o.s[i] = Sum(c)
		for j := range c {
			c[j] /= o.s[i]
		}
	case opLogNormalize:
		total := 0.0
		for _, z := range c {
			total += exp(float64(z))
		}
		log := T(math.Log(total))
		for j := range c {
			c[j] -= log
		}
	case opMatch:
		o.s[2*i], o.s[2*i+1] = Sum(row(o.a)), Dot(row(o.a), c)
	case opResidual:
		targets, total := row(o.b), T(1)
		if o.form == SoftmaxResidual {
			total = Sum(targets)
		}
		for j, y := range row(o.a) {
			if c[j] = o.s[i] * Flush(targets[j]-y*total); o.form == SigmoidResidual {
				c[j] *= y * (1 - y)
			}
		}
	case opSigmoidSlope:
		errs := row(o.a)
		for j, y := range row(o.b) {
			c[j] = errs[j] * (y * (1 - y))
		}
	case opTanhSlope:
		errs := row(o.a)
		for j, y := range row(o.b) {
			c[j] = errs[j] * (1 - y*y)
		}
	case opELUSlope:
		errs := row(o.a)
		for j, y := range row(o.b) {
			c[j] = errs[j] * min(y+1, 1)
		}
	case opSiLUSlope:
		errs := row(o.a)
		for j, z := range row(o.b) {
			y := T(sigmoid(expParts(float64(z))))
			c[j] = errs[j] * (y * (1 + z*(1-y)))
		}
	case opGELUSlope:
		errs := row(o.a)
		for j, z := range row(o.b) {
			size, bell, ratio := tailParts(float64(z))
			slope := bell * (ratio - size*normalPeak) // at −|z|
			if z > 0 {
				slope = 1 - slope
			}
			c[j] = errs[j] * T(slope)
		}
	case opLeakySlope:
		errs, slopes := row(o.a), [2]T{o.s[0], o.s[1]}
		for j, y := range row(o.b) {
			side := 0 // an index, since a branch here is a coin toss
			if y > 0 {
				side = 1
			}
			c[j] = errs[j] * slopes[side]
		}
	}
}

func (o *op[T]) load(source []float64) bool {
	offsets, factors, lo, hi := o.table[:o.n], o.table[o.n:][:o.n], o.table[2*o.n:][:o.n], o.table[3*o.n:][:o.n]
	for i := 0; i < o.m && source != nil; i++ {
		row := 0
		if o.order != nil {
			row = o.order[i]
		}
		c := o.c[i*o.cRow:][:o.n]
		for j, x := range source[row*o.n:][:o.n] {
			if !(x >= lo[j] && x <= hi[j]) {
				return false
			}
			c[j] = T((x - offsets[j]) * factors[j])
		}
	}
	return true
}

func (o *op[T]) store(dst []float64) bool {
	offsets, factors, lo := o.table[:o.n], o.table[o.n:][:o.n], o.table[2*o.n:][:o.n]
	for i := range o.m {
		out := dst[i*o.n:][:o.n]
		for j, y := range o.a[i*o.cRow:][:o.n] {
			v := float64(y)*factors[j] + offsets[j]
			if !IsFinite(v) {
				return false
			}
			if v < lo[j] {
				v = 0
			}
			out[j] = v
		}
	}
	return true
}

// Sum returns the total of any number of values.
func Sum[T Float](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// Dot returns Σ a·b, for any number of values.
func Dot[T Float](a, b []T) T {
	var s0, s1, s2, s3 T
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for j, x := range a {
		s0 += x * b[j]
	}
	return (s0 + s1) + (s2 + s3)
}

// Combine sets c = x·a + y·b, for any number of values.
func Combine[T Float](c, a, b []T, x, y T) {
	a, b = a[:len(c)], b[:len(c)]
	for j := range c {
		c[j] = x*a[j] + y*b[j]
	}
}

// The rows of the sums of AddMoments, which have a column for each column of the data.
const (
	MomentOrigin = iota
	MomentFactor
	MomentSum     // of weight·d, where d = (x − origin)·factor
	MomentSquares // of weight·d²
	MomentLeast
	MomentMost
	MomentRows
)

func addMoments[T Float](c, row []T, stride int, weight T) {
	of := func(moment int) []T { return c[moment*stride:][:len(row)] }
	origins, factors, sums, squares := of(MomentOrigin), of(MomentFactor), of(MomentSum), of(MomentSquares)
	least, most := of(MomentLeast), of(MomentMost)
	for j, x := range row {
		d := (x - origins[j]) * factors[j]
		sums[j] += weight * d
		squares[j] += weight * d * d
		if x < least[j] {
			least[j] = x
		}
		if x > most[j] {
			most[j] = x
		}
	}
}

// The scalars of StepSGD and StepAdam.
const (
	StepRate     = iota
	StepDecay    // the L2 penalty's share of the gradient, per unit of weight
	StepMomentum // SGD's momentum, Adam's β₁
	StepBeta2    // Adam's β₂
	StepEpsilon  // Adam's ε
	StepScalars
)

// stepSGD takes a step with Nesterov's momentum.
func stepSGD[T Float](weights, gradient, velocity, s []T) {
	rate, decay, momentum := s[StepRate], s[StepDecay], s[StepMomentum]
	for j, w := range weights {
		push := rate * (gradient[j] + decay*w)
		velocity[j] = momentum*velocity[j] + push
		weights[j] = w - push - momentum*velocity[j]
	}
}

// stepAdam takes a step of Adam. The rate and ε carry the bias corrections.
func stepAdam[T Float](weights, gradient, means, squares, s []T) {
	rate, decay, epsilon := s[StepRate], s[StepDecay], s[StepEpsilon]
	beta1, beta2 := s[StepMomentum], s[StepBeta2]
	for j, w := range weights {
		g := gradient[j] + decay*w
		mean := beta1*means[j] + (1-beta1)*g
		square := beta2*squares[j] + (1-beta2)*g*g
		means[j], squares[j] = mean, square
		weights[j] = w - rate*mean/(T(math.Sqrt(float64(square)))+epsilon)
	}
}

// Flush returns zero for a tiny v, and otherwise v.
func Flush[T Float](v T) T {
	if math.Abs(float64(v)) < float64(Tiny[T]()) {
		return 0
	}
	return v
}

func (o *op[T]) bound() bool {
	rest := o.a
	squares := func(length int) T {
		run := rest[:length]
		rest = rest[length:]
		return Tiny[T]() + Dot(run, run)
	}
	var change, last T
	extra := o.s[BoundExtra]
	for i := range o.m {
		inputs := squares(o.order[2*i]) + extra
		last = squares(o.order[2*i+1])
		change += inputs * last
		extra = 0
	}
	return change < o.s[BoundSensitivity]*last && change < o.s[BoundMove]*T(math.Sqrt(float64(last))) && last < o.s[BoundLast]
}
