// Package progress shows how far a long job has come: as a bar on a terminal, and elsewhere as a line now and then.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barSteps = 1000

	// lineInterval spaces the lines that stand in for a bar in a log.
	lineInterval = 5 * time.Second
)

// IsTerminal reports whether w is one.
func IsTerminal(w io.Writer) bool {
	f, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd()))
}

// Show announces a job on w. It returns a function to report the share
// that is done, from 0 to 1, and one to call at the end.
func Show(w io.Writer, label string) (update func(share float64), finish func()) {
	if IsTerminal(w) {
		bar := progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(label),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionClearOnFinish())
		// The last step would clear the bar while the job still goes on.
		update = func(share float64) { _ = bar.Set(int(share * (barSteps - 1))) }
		return update, func() { _ = bar.Finish() }
	}

	fmt.Fprintf(w, "%s ...\n", label)
	last := time.Now()
	return func(share float64) {
		if time.Since(last) >= lineInterval {
			last = time.Now()
			fmt.Fprintf(w, "%s ... %.0f%%\n", label, 100*share)
		}
	}, func() {}
}
