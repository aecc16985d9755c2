package group

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"sync"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"example.org/broker/storage/raftlog"
)

// Peers exchange frames:
//
//	frame:   kind (1) · size (4) · CRC-32C of the payload (4) · payload
//	message: size (4) · Raft's message without its entries · the entries, as the log has them
//
// Numbers are big-endian. Entries stay out of the protocol buffer, which would copy them and ends at 2 GB.
const (
	handshakeFrame = iota + 1 // JSON
	helloFrame                // JSON
	messageFrame
	forwardFrame

	frameHeader = 9
	// maxHandshake is all that a stranger can make a node read.
	maxHandshake = 16 << 10
	maxFrame     = 1<<32 - 1

	// silentFor is how long a connection may bring nothing, though each end says hello several times a second.
	silentFor = 3 * time.Second
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// frame is one to send: a message, or else a payload.
type frame struct {
	kind    byte
	payload []byte
	message *pb.Message
}

func jsonFrame(kind byte, value any) frame {
	payload, _ := json.Marshal(value) // it is one of our own structs
	return frame{kind: kind, payload: payload}
}

// wire is a connection to a peer. One goroutine may read, and any may write.
type wire struct {
	net.Conn
	in *bufio.Reader

	writing sync.Mutex
	out     []byte
}

func newWire(conn net.Conn) *wire {
	return &wire{Conn: conn, in: bufio.NewReaderSize(impatient{conn}, 64<<10)}
}

// impatient fails a read that makes no progress.
type impatient struct{ net.Conn }

func (c impatient) Read(b []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(silentFor)) // a closed connection fails the read too
	return c.Conn.Read(b)
}

// write sends frames with one call to the system.
func (w *wire) write(frames ...frame) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	out := w.out[:0]
	for _, f := range frames {
		start := len(out)
		out = append(append(out, f.kind, 0, 0, 0, 0, 0, 0, 0, 0), f.payload...)
		if f.message != nil {
			out = appendMessage(out, f.message)
		}
		payload := out[start+frameHeader:]
		if len(payload) > maxFrame {
			return fmt.Errorf("a batch of %d bytes is too large to replicate", len(payload))
		}
		binary.BigEndian.PutUint32(out[start+1:], uint32(len(payload)))
		binary.BigEndian.PutUint32(out[start+5:], crc32.Checksum(payload, castagnoli))
	}
	if cap(out) <= 4*maxMessage {
		w.out = out
	}
	_, err := w.Write(out)
	return err
}

func (w *wire) read(limit int) (kind byte, payload []byte, err error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(w.in, header[:]); err != nil {
		return 0, nil, err
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	if header[0] < handshakeFrame || header[0] > forwardFrame || size > limit {
		return 0, nil, errors.New("the other end is no broker's peer port, or differs in peer-tls")
	}
	payload = make([]byte, size)
	if _, err := io.ReadFull(w.in, payload); err != nil {
		return 0, nil, err
	}
	if crc32.Checksum(payload, castagnoli) != binary.BigEndian.Uint32(header[5:]) {
		return 0, nil, errors.New("a frame has the wrong checksum")
	}
	return header[0], payload, nil
}

func (w *wire) readJSON(limit int, into any) error {
	_, payload, err := w.read(limit)
	if err != nil {
		return err
	}
	return json.Unmarshal(payload, into)
}

func appendMessage(out []byte, m *pb.Message) []byte {
	start, entries := len(out), m.Entries
	m.Entries = nil
	out, _ = proto.MarshalOptions{}.MarshalAppend(append(out, 0, 0, 0, 0), m) // no field is required
	binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start-4))
	return raftlog.AppendEntries(out, entries)
}

func decodeMessage(payload []byte) (m *pb.Message, err error) {
	if len(payload) < 4 || int(binary.BigEndian.Uint32(payload)) > len(payload)-4 {
		return nil, io.ErrUnexpectedEOF
	}
	m, end := &pb.Message{}, 4+binary.BigEndian.Uint32(payload)
	if err := proto.Unmarshal(payload[4:end], m); err != nil {
		return nil, err
	}
	m.Entries, err = raftlog.DecodeEntries(payload[end:])
	return m, err
}
