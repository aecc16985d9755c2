package server

import (
	"sync/atomic"
	"time"
)

// stallTime is how often a write on the loop is looked at. One that is seen twice has stalled.
const stallTime = 2 * time.Millisecond

// standIn is a goroutine that runs the loop while the loop's own is stuck in a write to the journal.
//
// On a fast disk the loop writes by itself, since any hand-over costs a tenth of the rate. But even such a disk
// now and then takes tens of milliseconds, and clients that do not depend on the write should not wait.
type standIn struct {
	// step is odd during a write. Whoever makes it even again has the server.
	step  atomic.Uint64
	began chan struct{} // a write has, since the last look
	ended chan struct{} // the one that stalled has
	left  chan struct{} // the stand-in has
}

func newStandIn() standIn {
	return standIn{began: make(chan struct{}, 1), ended: make(chan struct{}, 1), left: make(chan struct{})}
}

// coverWrite runs a write. Any number of rounds may have run by the time that it returns.
func (s *Server) coverWrite(write func()) {
	in := &s.standIn
	step := in.step.Add(1)
	select {
	case in.began <- struct{}{}:
	default:
	}
	if write(); in.step.CompareAndSwap(step, step+1) {
		return
	}
	in.ended <- struct{}{}
	s.poller.Wake()
	<-in.left
	s.poller.Wake() // what the stand-in's last round left to do is not known to this one
}

// watchWrites is the stand-in's life.
func (s *Server) watchWrites() {
	in := &s.standIn
	for {
		select {
		case <-s.done:
			return
		case <-in.began:
		}
		step := in.step.Load()
		if time.Sleep(stallTime); step%2 == 1 && in.step.CompareAndSwap(step, step+1) {
			_ = s.runRounds(func() bool { return len(in.ended) == 0 }) // a poller that has failed fails the loop too
			<-in.ended
			in.left <- struct{}{}
		}
	}
}
