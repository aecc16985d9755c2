package server

// The bits of the server's clientLists.
const (
	inRunnable = 1 << iota
	inPaused
	inAnswered
	inHeld
	inFanout
	inPostponed
	inAwaitingSync
)

// clientList is a queue of clients in which none appears twice.
type clientList struct {
	bit     uint8
	clients []*client
	first   int
}

func (l *clientList) len() int { return len(l.clients) - l.first }

func (l *clientList) has(c *client) bool { return c.lists&l.bit != 0 }

func (l *clientList) add(c *client) {
	if !l.has(c) {
		c.lists |= l.bit
		l.clients = append(l.clients, c)
	}
}

// visitFirst takes out the first client, and visits it unless it was closed meanwhile.
func (l *clientList) visitFirst(visit func(*client)) {
	c := l.clients[l.first]
	l.clients[l.first] = nil
	if l.first++; l.first > l.len() {
		rest := copy(l.clients, l.clients[l.first:])
		clear(l.clients[l.first:])
		l.clients, l.first = l.clients[:rest], 0
	}
	if c.lists &^= l.bit; !c.closed {
		visit(c)
	}
}

// drain visits the clients that are in the list now. Those that are added meanwhile stay. A visit
// may drain the list too, as one that runs a slow script does.
func (l *clientList) drain(visit func(*client)) {
	for n := l.len(); n > 0 && l.len() > 0; n-- {
		l.visitFirst(visit)
	}
}
