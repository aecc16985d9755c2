package rdb

import (
	"encoding/binary"
	"errors"
	"sync"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// A payload is what DUMP returns and RESTORE takes. Its numbers are little-endian:
//
//	form (1), contents, version (2), checksum of all that or 0 (8)
const (
	checksumSize = 8
	footerSize   = 2 + checksumSize
)

// maxPayload bounds what DUMP makes of a backlog, which can be far larger than memory.
const maxPayload = 2 * resp.MaxBulk

const (
	errFooter command.Error = "ERR DUMP payload version or checksum are wrong"
	errFormat command.Error = "ERR Bad data format"
)

// Seal appends the footer of a payload to its body.
func Seal(body []byte) []byte { return seal(body, Version) }

func seal(body []byte, version int) []byte {
	body = binary.LittleEndian.AppendUint16(body, uint16(version))
	return binary.LittleEndian.AppendUint64(body, Checksum(0, body))
}

// Unseal checks a payload's footer and returns its body.
func Unseal(payload []byte) ([]byte, error) {
	if len(payload) < footerSize {
		return nil, errFooter
	}
	body, summed := payload[:len(payload)-footerSize], payload[:len(payload)-checksumSize]
	version, sum := binary.LittleEndian.Uint16(payload[len(body):]), binary.LittleEndian.Uint64(payload[len(summed):])
	if version > Version && version != valkeyOwnVersion || sum != 0 && sum != Checksum(0, summed) {
		return nil, errFooter
	}
	return body, nil
}

// allowance is how many bytes a payload may expand to, by LZF and by the field names that a stream's
// entries share. A small one can hold all that Redis packs into it on its defaults, and a large one
// cannot take much more memory than its sender could have had for sending it plainly.
func allowance(payload int) int64 { return min(1024*int64(payload), resp.MaxBulk+16*int64(payload)) }

// decodePayload makes the value in a payload that Unseal has accepted. The entry may refer to the payload.
func decodePayload(ks Keyspace, payload []byte) (keyspace.Entry, error) {
	body := payload[:len(payload)-footerSize]
	d := newPayloadDecoder(body, ks)
	d.valkey = binary.LittleEndian.Uint16(payload[len(body):]) == valkeyOwnVersion
	entry, err := d.Value(d.Form())
	if err == nil && len(d.unread) > 0 {
		return keyspace.Entry{}, errors.New("the payload goes on after its value")
	}
	return entry, err
}

// dumper makes payloads, one at a time.
type dumper struct {
	encoder Encoder
	body    []byte
	// expected is about how large the body will be. Growing a large one by steps would take longer than filling it.
	expected int
}

// maxLent is the size of the largest payload whose memory is used again.
const maxLent = 1 << 20

var dumpers = sync.Pool{New: func() any { return new(dumper) }}

// withPayload lends a value's payload to a function, which may keep one above maxLent.
// It refuses one that would lose jobs or tokens on the way.
func withPayload(ks Keyspace, entry keyspace.Entry, use func(payload []byte)) error {
	if aside := ks.TypeOf(entry.Kind).AsideOf(entry); aside.Jobs()+aside.Tokens > 0 {
		return command.Error("ERR the key has leased, delayed or dead jobs, or unique tokens, for which a payload has no form")
	}
	return WithPayloadIn(Version, ks, entry, use)
}

// WithPayloadIn is withPayload for any version; see FileOptions.
func WithPayloadIn(version int, ks Keyspace, entry keyspace.Entry, use func(payload []byte)) error {
	d := dumpers.Get().(*dumper)
	d.body, d.expected = d.body[:0], 0
	d.encoder.keyspace, d.encoder.sink, d.encoder.version = ks, d, version
	if t := ks.TypeOf(entry.Kind); entry.Object != nil && t.Cold != nil {
		d.expected = min(t.Cold(entry.Object), maxPayload)
	}
	d.encoder.Value(entry)
	if err := d.encoder.Flush(); err != nil {
		return command.Errorf("ERR %v", err)
	}
	d.body = seal(d.body, version)
	use(d.body)
	if cap(d.body) <= maxLent {
		dumpers.Put(d)
	}
	return nil
}

func (d *dumper) Write(b []byte) (int, error) {
	if len(d.body)+len(b) > maxPayload {
		return 0, errors.New("the value is too large to be serialized in one payload")
	}
	if need := len(b) + footerSize; cap(d.body)-len(d.body) < need {
		// Unlike append, make leaves the pages of a large buffer untouched until they are filled.
		d.body = append(make([]byte, 0, max(len(d.body)+need, 2*len(d.body), d.expected)), d.body...)
	}
	d.body = append(d.body, b...)
	return len(b), nil
}
