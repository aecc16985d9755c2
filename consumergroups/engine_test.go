package consumergroups_test

import (
	"fmt"
	"testing"

	"example.org/broker/internal/enginetest"
)

type direct struct {
	testing.TB
	*enginetest.Engine
}

func openDirect(tb testing.TB) *direct { return &direct{tb, enginetest.Open(tb)} }

// words makes a command of anything that prints.
func words(args ...any) [][]byte {
	all := make([][]byte, len(args))
	for i, arg := range args {
		all[i] = fmt.Append(nil, arg)
	}
	return all
}

// do returns a command's reply as it would be sent.
func (d *direct) do(args ...any) string {
	d.Run(words(args...))
	return d.LastReply()
}
