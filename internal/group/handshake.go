package group

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"
)

// A connection begins with each end proving that it has the secret, the dialer first:
//
//	listener: protocol, nonce
//	dialer:   who it is, whom it wants and what for, nonce, proof
//	listener: proof, or why it refuses
//	both:     hello
const protocol = 1

type handshake struct {
	Protocol int    `json:"protocol,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Purpose  string `json:"purpose,omitempty"`
	Nonce    string `json:"nonce,omitempty"`
	Proof    []byte `json:"proof,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

// What a connection is for.
const (
	forControl  = "control"
	forBulk     = "bulk"
	forSnapshot = "snapshot"
)

// hello is how a node describes itself.
type hello struct {
	Name  string `json:"name"`
	ID    uint64 `json:"id"`
	Group string `json:"group,omitempty"`

	// These matter while it belongs to no group.
	Refill   bool     `json:"refill,omitempty"`
	HasData  bool     `json:"has_data,omitempty"`
	Founders []string `json:"founders,omitempty"`

	Address  string `json:"address"`
	Announce string `json:"announce"`
	RunID    string `json:"run_id"`
	Applied  uint64 `json:"applied"`
	Commit   uint64 `json:"commit"` // as its log has it
}

func (n *Node) hello() hello {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.describeSelf()
}

func (n *Node) describeSelf() hello {
	o := &n.options
	h := hello{
		Name: o.Name, ID: n.id, Group: n.group, Address: o.Peers[o.Name], Announce: o.Announce, RunID: o.RunID,
		Applied: n.applied.Load(), Commit: n.log.State().Commit,
	}
	if n.group == "" {
		h.Refill, h.HasData, h.Founders = n.refill, o.HasData, o.Peers.Names()
	}
	return h
}

// helloOf returns what a member has last said of itself, if anything. n.mu must be held.
func (n *Node) helloOf(id uint64) hello {
	if id == n.id {
		return n.describeSelf()
	}
	if p := n.peerWithID(id); p != nil {
		return p.hello
	}
	return hello{}
}

func (n *Node) proof(role string, challenge, intro handshake) []byte {
	mac := hmac.New(sha256.New, []byte(n.options.Secret))
	fmt.Fprintf(mac, "%q", []string{role, challenge.Nonce, intro.Nonce, intro.From, intro.To, intro.Purpose})
	return mac.Sum(nil)
}

var errSecret = errors.New("the two nodes differ in peer-secret")

// dial connects to the node with a name. The connection is closed when the context ends.
func (n *Node) dial(ctx context.Context, name, address, purpose string) (w *wire, them hello, err error) {
	var conn net.Conn
	if dialer := (&net.Dialer{Timeout: time.Second}); n.options.TLS == nil {
		conn, err = dialer.DialContext(ctx, "tcp", address)
	} else {
		conn, err = (&tls.Dialer{NetDialer: dialer, Config: n.options.TLS}).DialContext(ctx, "tcp", address)
	}
	if err != nil {
		return nil, them, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	w = newWire(conn)

	var challenge, answer handshake
	if err := w.readJSON(maxHandshake, &challenge); err != nil {
		return nil, them, fmt.Errorf("no greeting from a peer: %w", err)
	}
	if challenge.Protocol != protocol {
		return nil, them, fmt.Errorf("it speaks version %d of the peers' protocol, and this node %d", challenge.Protocol, protocol)
	}
	intro := handshake{From: n.options.Name, To: name, Purpose: purpose, Nonce: rand.Text()}
	intro.Proof = n.proof("dialer", challenge, intro)
	if err := w.write(jsonFrame(handshakeFrame, intro)); err != nil {
		return nil, them, err
	}
	switch err := w.readJSON(maxHandshake, &answer); {
	case err != nil:
		return nil, them, err
	case answer.Refusal != "":
		return nil, them, fmt.Errorf("refused: %.200q", answer.Refusal)
	case !hmac.Equal(answer.Proof, n.proof("listener", challenge, intro)):
		return nil, them, errSecret
	}
	them, err = n.exchangeHellos(w)
	return w, them, err
}

// greet is the listener's side of dial.
func (n *Node) greet(w *wire) (purpose string, them hello, err error) {
	defer time.AfterFunc(silentFor, func() { w.Close() }).Stop()
	var intro handshake
	challenge := handshake{Protocol: protocol, Nonce: rand.Text()}
	if err := w.write(jsonFrame(handshakeFrame, challenge)); err != nil {
		return "", them, err
	}
	switch err = w.readJSON(maxHandshake, &intro); {
	case err != nil:
		return "", them, err
	case !hmac.Equal(intro.Proof, n.proof("dialer", challenge, intro)):
		err = errSecret
	case intro.To != n.options.Name:
		err = fmt.Errorf("this is node %s, not %s", n.options.Name, intro.To)
	}
	if err != nil {
		return "", them, errors.Join(err, w.write(jsonFrame(handshakeFrame, handshake{Refusal: err.Error()})))
	}
	if err := w.write(jsonFrame(handshakeFrame, handshake{Proof: n.proof("listener", challenge, intro)})); err != nil {
		return "", them, err
	}
	them, err = n.exchangeHellos(w)
	return intro.Purpose, them, err
}

func (n *Node) exchangeHellos(w *wire) (them hello, err error) {
	if err := w.write(jsonFrame(helloFrame, n.hello())); err != nil {
		return them, err
	}
	err = w.readJSON(maxHandshake, &them)
	return them, err
}
