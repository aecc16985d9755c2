package failover

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"
)

// A route is the connections that one node makes to another. They carry its messages, and no others.
type route struct{ from, to string }

// trouble is what is wrong with a route.
type trouble string

const (
	// reset ends its connections, and refuses new ones.
	reset trouble = "reset"
	// blackHole passes nothing, not even a hang-up. As with TCP, what was sent arrives once it is over.
	blackHole trouble = "black hole"
	slow      trouble = "slow"
)

// network is a proxy in front of each peer port.
type network struct {
	mu       sync.Mutex
	troubles map[route]trouble
	met      int // how often traffic has run into one
}

func (nw *network) set(troubles map[route]trouble) {
	nw.mu.Lock()
	defer nw.mu.Unlock()
	nw.troubles, nw.met = troubles, 0
}

func (nw *network) wasFelt() bool {
	nw.mu.Lock()
	defer nw.mu.Unlock()
	return nw.met > 0
}

func (nw *network) meet(r route) trouble {
	nw.mu.Lock()
	defer nw.mu.Unlock()
	if nw.troubles[r] != "" {
		nw.met++
	}
	return nw.troubles[r]
}

// serve passes a node's calls on until the context ends.
func (nw *network) serve(ctx context.Context, l net.Listener, n *node) {
	context.AfterFunc(ctx, func() { l.Close() })
	for {
		caller, err := l.Accept()
		if err != nil {
			return
		}
		go nw.connect(ctx, caller, n)
	}
}

func (nw *network) connect(ctx context.Context, caller net.Conn, n *node) {
	defer caller.Close()
	called, err := net.Dial("tcp", n.bind)
	if err != nil {
		return
	}
	defer called.Close()

	// The listener speaks first, and the caller's answer names it.
	var first bytes.Buffer
	var intro struct{ From string }
	if _, err := readFrame(io.TeeReader(called, caller)); err != nil {
		return
	}
	if payload, err := readFrame(io.TeeReader(caller, &first)); err != nil || json.Unmarshal(payload, &intro) != nil {
		return
	}
	r := route{intro.From, n.name}
	go nw.carry(ctx, r, called, caller)
	nw.carry(ctx, r, io.MultiReader(&first, caller), called)
}

func readFrame(in io.Reader) ([]byte, error) {
	var header struct {
		Kind           byte
		Size, Checksum uint32
	}
	if err := binary.Read(in, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(in, int64(header.Size)))
}

func (nw *network) carry(ctx context.Context, r route, in io.Reader, out net.Conn) {
	defer out.Close()
	for buffer := make([]byte, 64<<10); ; {
		size, readErr := in.Read(buffer)
		for nw.meet(r) == blackHole && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		switch nw.meet(r) {
		case reset:
			return
		case slow:
			time.Sleep(100 * time.Millisecond)
		case blackHole:
		}
		if _, err := out.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}
