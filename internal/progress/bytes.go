package progress

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Bytes shows on w how many of total bytes, which is -1 if unknown, have been written to the result.
func Bytes(w io.Writer, label string, total int64) io.WriteCloser {
	if !IsTerminal(w) || total == 0 {
		return &byteLines{to: w, label: label, total: total, last: time.Now()}
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

type byteLines struct {
	to          io.Writer
	label       string
	done, total int64
	last        time.Time
}

func (p *byteLines) Write(b []byte) (int, error) {
	if p.done += int64(len(b)); time.Since(p.last) >= lineInterval {
		p.last = time.Now()
		line := fmt.Sprintf("%s: %d MB", p.label, p.done/1e6)
		if p.total > 0 {
			line += fmt.Sprintf(" of %d", p.total/1e6)
		}
		fmt.Fprintln(p.to, line)
	}
	return len(b), nil
}

func (*byteLines) Close() error { return nil }
