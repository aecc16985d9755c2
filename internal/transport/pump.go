package transport

import (
	"net"
	"sync"
	"time"
)

// The reader's buffer doubles whenever a read fills it, up to the size of a TLS record.
const maxPumpRead = 16 << 10

// pump carries the bytes of any net.Conn, with a goroutine for the blocking calls in each direction.
type pump struct {
	*queued
	conn    net.Conn
	stirred sync.Cond
}

func startPump(c *queued, conn net.Conn) {
	p := &pump{queued: c, conn: conn}
	p.stirred.L = &c.mu
	c.stir = func() {
		if p.stirred.Broadcast(); c.closed {
			_ = conn.SetWriteDeadline(time.Now().Add(lingerTime)) // fails only if the connection is closed already
		}
	}
	go p.readAll()
	go p.writeAll()
}

func (p *pump) readAll() {
	for buffer, more := make([]byte, firstReadAhead), true; more; {
		n, err := p.conn.Read(buffer)
		p.mu.Lock()
		p.received(buffer[:n], err)
		for err == nil && !p.closed && !p.hasRoom() {
			p.stirred.Wait()
		}
		if n == len(buffer) && 2*n <= min(maxPumpRead, p.readAhead) {
			buffer = make([]byte, 2*n)
		}
		more = err == nil && !p.closed
		p.mu.Unlock()
	}
}

// writeAll also closes the connection, after the last bytes. That may itself write, as TLS does.
func (p *pump) writeAll() {
	defer p.done()
	defer p.conn.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.writeErr == nil {
		for p.out.len() == 0 {
			if p.closed {
				return
			}
			p.stirred.Wait()
		}
		taken := p.takeOutput()
		p.mu.Unlock()
		_, err := p.conn.Write(taken.buffer.Bytes())
		taken.discard(taken.len())
		p.mu.Lock()
		p.writeErr = err
	}
	p.changed()
}
