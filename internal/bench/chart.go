package bench

import (
	_ "embed"
	"fmt"
	markup "html/template"
	"io"
	"math"
)

//go:embed chart.svg
var chartTemplate string

// The chart's layout, in pixels.
const (
	chartTop, chartRow    = 56, 38
	axisLeft, axisRight   = 460, 756
	chartWidth, chartFoot = 820, 34
)

type bar struct {
	Title, Summary, Ratio string
	Top                   int
	Left, Width, End      float64
	Slower                bool
}

type gridLine struct {
	Label string
	X     float64
}

// chart draws the broker's ratios to synced Redis as SVG. Bars start at 1x, and the scale is
// logarithmic, so that half the rate looks as bad as twice the rate looks good.
func (s *scoreboard) chart(w io.Writer) error {
	least, most := 0.0, 1.0 // powers of two
	for _, r := range s.rows {
		if r.lead() > 0 {
			least, most = min(least, math.Floor(math.Log2(r.lead()))), max(most, math.Ceil(math.Log2(r.lead())))
		}
	}
	x := func(power float64) float64 {
		return math.Round(axisLeft + (axisRight-axisLeft)*(power-least)/(most-least))
	}
	var lines []gridLine
	for power := least; power <= most; power++ {
		lines = append(lines, gridLine{fmt.Sprintf("%.3gx", math.Exp2(power)), x(power)})
	}
	var bars []bar
	for _, r := range s.rows {
		if r.lead() > 0 {
			from, to := x(min(math.Log2(r.lead()), 0)), x(max(math.Log2(r.lead()), 0))
			bars = append(bars, bar{r.title, r.summary, formatRatio(r.lead()), chartTop + chartRow*len(bars), from, to - from, to, r.lead() < 1})
		}
	}
	bottom := chartTop + chartRow*len(bars)
	return markup.Must(markup.New("chart").Parse(chartTemplate)).Execute(w, map[string]any{
		"Width": chartWidth, "Height": bottom + chartFoot, "Top": chartTop, "Bottom": bottom, "Even": x(0), "Lines": lines, "Bars": bars,
	})
}
