package server

// observer passes what happens to keys on to the clients that want to know.
type observer struct{ *Server }

func (o observer) Publish(channel, message []byte) {
	if !o.group.isRepeating() {
		o.hub.Publish(channel, message)
	}
}

func (o observer) Touched(key []byte) {
	if len(o.tracking.clients) == 0 {
		return
	}
	by := o.current
	if expiries := o.expiries(); expiries != o.tracking.expiries {
		by, o.tracking.expiries = nil, expiries
	}
	o.tracking.changed(key, by)
}

func (o observer) Flushed() {
	if len(o.tracking.clients) > 0 {
		o.tracking.invalidateAll()
	}
}
