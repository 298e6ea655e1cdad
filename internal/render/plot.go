package render

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
)

// A Point is the loss at an epoch.
type Point struct{ Epoch, Loss float64 }

// LossPlot returns a stand-alone SVG picture of one or two curves, with a note under
// them. Validation may be nil. Losses that are not finite are left out.
func LossPlot(training, validation []Point, note string) []byte {
	curves := []lossCurve{{"Training", trainingStyle, plottable(training)}}
	if validation != nil {
		curves = append(curves, lossCurve{"Validation", validationStyle, plottable(validation)})
	}
	p := newLossPlot(curves)
	caption := Wrap(note, captionColumns)
	height := captionTop + captionLeading*len(caption)

	p.linef(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#222">`, plotWidth, height)
	p.linef(`<title>Loss by epoch</title>`)
	p.linef(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	p.text(plotLeft, legendLine, `font-size="15" font-weight="bold"`, "Loss by epoch")
	p.axes()
	for i, curve := range curves {
		p.curve(curve)
		p.legend(curve, len(curves)-i)
	}
	if len(curves[0].points) == 0 {
		p.text((plotLeft+plotRight)/2, (plotTop+plotBottom)/2-8, centred, "No epochs to show")
	}
	for i, line := range caption {
		p.text(plotLeft, float64(captionTop+captionLeading*i), `font-size="11" fill="#555"`, line)
	}
	p.linef(`</svg>`)
	return p.svg.Bytes()
}

// The layout, in pixels from the top left.
const (
	plotWidth                  = 760
	plotLeft, plotRight        = 96, 724
	plotTop, plotBottom        = 44, 364
	legendLine, legendEntry    = 28, 104
	captionTop, captionLeading = 430, 15
	captionColumns             = 96

	centred = `text-anchor="middle"`

	// The lower curve is the wider, so that both show where they coincide.
	trainingStyle   = `stroke="#0072b2" stroke-width="2.8"`
	validationStyle = `stroke="#e69f00" stroke-width="1.5"`
)

type lossCurve struct {
	name, style string
	points      []Point
}

// plottable returns the finite losses, kept within a range that axes can be laid over.
func plottable(points []Point) (kept []Point) {
	const least, most = 1e-200, 1e200
	for _, p := range points {
		if math.IsNaN(p.Loss) || math.IsInf(p.Loss, 0) {
			continue
		}
		if p.Loss < least { // rounding can take a perfect fit just below zero
			p.Loss = 0
		}
		kept = append(kept, Point{p.Epoch, min(p.Loss, most)})
	}
	return kept
}

type lossPlot struct {
	epochs, losses axis
	svg            bytes.Buffer
}

func newLossPlot(curves []lossCurve) *lossPlot {
	var losses []float64
	last := 0.0
	for _, curve := range curves {
		for _, point := range curve.points {
			losses, last = append(losses, point.Loss), max(last, point.Epoch)
		}
	}
	return &lossPlot{epochs: epochAxis(last), losses: lossAxis(losses)}
}

func (p *lossPlot) x(epoch float64) float64 {
	return plotLeft + (plotRight-plotLeft)*p.epochs.place(epoch)
}

func (p *lossPlot) y(loss float64) float64 {
	return plotBottom - (plotBottom-plotTop)*p.losses.place(loss)
}

func (p *lossPlot) linef(format string, args ...any) { fmt.Fprintf(&p.svg, format+"\n", args...) }

// text writes printable text, with markup escaped.
func (p *lossPlot) text(x, y float64, style, text string) {
	p.linef(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, style, html.EscapeString(text))
}

func (p *lossPlot) axes() {
	for _, tick := range p.losses.ticks {
		p.linef(`<path d="M%d %.1fH%d" stroke="#ddd"/>`, plotLeft-4, p.y(tick.value), plotRight)
		p.text(plotLeft-8, p.y(tick.value)+4, `text-anchor="end"`, tick.label)
	}
	for _, tick := range p.epochs.ticks {
		p.linef(`<path d="M%.1f %dV%d" stroke="#ddd"/>`, p.x(tick.value), plotTop, plotBottom+4)
		p.text(p.x(tick.value), plotBottom+19, centred, tick.label)
	}
	p.linef(`<path d="M%d %dV%dH%d" fill="none" stroke="#666"/>`, plotLeft, plotTop, plotBottom, plotRight)
	p.text((plotLeft+plotRight)/2, plotBottom+40, centred, "Epoch")
	title := "Loss"
	if p.losses.logarithmic {
		title += " (log scale)"
	}
	p.text(-(plotTop+plotBottom)/2, 16, centred+` transform="rotate(-90)"`, title)
}

func (p *lossPlot) curve(c lossCurve) {
	const mostMarked = 30
	fmt.Fprintf(&p.svg, `<polyline %s fill="none" stroke-linejoin="round" points="`, c.style)
	for _, point := range p.thin(c.points) {
		fmt.Fprintf(&p.svg, "%.1f,%.1f ", p.x(point.Epoch), p.y(point.Loss))
	}
	p.linef(`"/>`)
	if len(c.points) <= mostMarked {
		for _, point := range c.points {
			p.linef(`<circle cx="%.1f" cy="%.1f" r="2.5" fill="#fff" %s/>`, p.x(point.Epoch), p.y(point.Loss), c.style)
		}
	}
}

// thin keeps the two ends of a curve, and the lowest and highest point in each column of
// pixels. The file stays small, and no spike is lost.
func (p *lossPlot) thin(points []Point) []Point {
	if len(points) == 0 {
		return nil
	}
	byLoss := func(a, b Point) int { return cmp.Compare(a.Loss, b.Loss) }
	kept := []Point{points[0]}
	for rest := points; len(rest) > 0; {
		n := 1
		for n < len(rest) && int(p.x(rest[n].Epoch)) == int(p.x(rest[0].Epoch)) {
			n++
		}
		a, b := slices.MinFunc(rest[:n], byLoss), slices.MaxFunc(rest[:n], byLoss)
		if a.Epoch > b.Epoch {
			a, b = b, a
		}
		kept, rest = append(kept, a, b), rest[n:]
	}
	return slices.Compact(append(kept, points[len(points)-1]))
}

// legend names a curve above the plot, so many entries from its right edge.
func (p *lossPlot) legend(c lossCurve, entries int) {
	x := plotRight + 12 - legendEntry*entries
	p.linef(`<path d="M%d %dh22" %s/>`, x, legendLine-4, c.style)
	p.text(float64(x+28), legendLine, `text-anchor="start"`, c.name)
}
