//go:build !linux

package transport

import (
	"errors"
	"net"
	"time"
)

// nativePoller has no connections of its own here, and only waits to be woken.
type nativePoller[T any] struct{ woken chan struct{} }

func (p *nativePoller[T]) open() error {
	p.woken = make(chan struct{}, 1)
	return nil
}

func hasSocket(net.Conn) bool { return false }

func (p *nativePoller[T]) adopt(net.Conn, T) (Conn, error) { return nil, errors.ErrUnsupported }

func (p *nativePoller[T]) wait(timeout time.Duration, events []Event[T]) ([]Event[T], bool, error) {
	select {
	case <-p.woken:
		return events, true, nil
	case <-time.After(timeout):
		return events, false, nil
	}
}

func (p *nativePoller[T]) wake() { p.woken <- struct{}{} }

func (p *nativePoller[T]) close() {}
