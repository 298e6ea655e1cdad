package render

import (
	"math"
	"strconv"
)

// An axis runs from lo to hi, which are exponents of ten if it is logarithmic.
type axis struct {
	lo, hi      float64
	logarithmic bool
	ticks       []tick
}

// A tick is a labelled grid line.
type tick struct {
	value float64
	label string
}

// place returns where v lies along the axis, from 0 to 1. What a logarithmic axis cannot
// show lies at 0.
func (a axis) place(v float64) float64 {
	if a.logarithmic {
		v = math.Log10(max(v, 0))
	}
	return max(0, (v-a.lo)/(a.hi-a.lo))
}

// RoundStep returns the least of 1, 2 or 5 times a power of ten that is at least size.
func RoundStep(size float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(size))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= size {
			return factor * power
		}
	}
	return 10 * power
}

const mostAxisSteps = 8

// epochAxis runs from 0 to the last epoch.
func epochAxis(last float64) axis {
	a := axis{hi: max(last, 2)}
	step := RoundStep(max(1, a.hi/mostAxisSteps))
	for v := 0.0; v <= a.hi; v += step {
		a.ticks = append(a.ticks, tick{v, strconv.FormatFloat(v, 'f', 0, 64)})
	}
	return a
}

// lossAxis covers the losses with round numbers. It is logarithmic if a linear axis
// would squeeze the low ones together.
func lossAxis(losses []float64) axis {
	const widestLinear = 20
	lo, hi, lowestPositive := math.Inf(1), math.Inf(-1), math.Inf(1)
	for _, v := range losses {
		if lo, hi = min(lo, v), max(hi, v); v > 0 {
			lowestPositive = min(lowestPositive, v)
		}
	}
	switch {
	case hi > widestLinear*lowestPositive:
		return logAxis(lowestPositive, hi)
	case hi <= 0:
		return linearAxis(0, 1)
	case hi-lo <= hi*1e-3: // as good as constant
		return linearAxis(0, 1.25*hi)
	}
	margin := (hi - lo) / 50
	return linearAxis(max(0, lo-margin), hi+margin)
}

func linearAxis(lo, hi float64) axis {
	step := RoundStep((hi - lo) / mostAxisSteps)
	first, last := math.Floor(lo/step), math.Ceil(hi/step)
	a := axis{lo: first * step, hi: last * step}
	format, digits := byte('f'), max(0, -int(math.Floor(math.Log10(step)+0.1)))
	if digits > 7 || hi >= 1e7 {
		format, digits = 'g', 7
	}
	for k := first; k <= last; k++ {
		a.ticks = append(a.ticks, tick{k * step, strconv.FormatFloat(k*step, format, digits, 64)})
	}
	return a
}

// logAxis labels 1, 2 and 5 times each power of ten if the losses span few of them, and
// otherwise some of the powers alone.
func logAxis(lo, hi float64) axis {
	const mostDecadesInDetail = 4
	first, last := math.Floor(math.Log10(lo)), math.Ceil(math.Log10(hi))
	step, factors := math.Ceil((last-first)/mostAxisSteps), []float64{1}
	if last-first <= mostDecadesInDetail {
		factors = []float64{1, 2, 5}
	}
	a := axis{logarithmic: true}
	for exponent := (math.Floor(first/step) - 1) * step; ; exponent += step {
		for _, factor := range factors {
			v := factor * math.Pow10(int(exponent))
			if v <= lo {
				a.lo, a.ticks = math.Log10(v), nil
			}
			if a.ticks = append(a.ticks, tick{v, strconv.FormatFloat(v, 'g', 6, 64)}); v >= hi {
				a.hi = math.Log10(v)
				return a
			}
		}
	}
}
