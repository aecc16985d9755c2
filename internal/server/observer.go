package server

// observer passes what happens to keys on to the clients that want to know.
type observer struct{ *Server }

func (o observer) Publish(channel, message []byte) { o.hub.Publish(channel, message) }

func (o observer) Touched([]byte) {}

func (o observer) Flushed() {}
