package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// newByteProgress shows on w how many of total bytes, which is -1 if unknown, have been written to the result:
// as a bar on a terminal, and elsewhere as a line now and then.
func newByteProgress(w io.Writer, label string, total int64) io.WriteCloser {
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) || total == 0 {
		return &progressLines{to: w, label: label, total: total, last: time.Now()}
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

type progressLines struct {
	to          io.Writer
	label       string
	done, total int64
	last        time.Time
}

func (p *progressLines) Write(b []byte) (int, error) {
	const interval = 5 * time.Second
	if p.done += int64(len(b)); time.Since(p.last) >= interval {
		p.last = time.Now()
		line := fmt.Sprintf("%s: %d MB", p.label, p.done/1e6)
		if p.total > 0 {
			line += fmt.Sprintf(" of %d", p.total/1e6)
		}
		fmt.Fprintln(p.to, line)
	}
	return len(b), nil
}

func (*progressLines) Close() error { return nil }
