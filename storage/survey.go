package storage

import (
	"errors"
	"fmt"

	"example.org/broker/storage/internal/rawbadger"
)

// Survey makes decoding read every chunk, and go on past those that are lost. It is how a directory is
// checked and repaired, and is nil at any other time.
//
// A lost chunk leaves a hole. A chain closes its own by dropping the elements; any other node is decoded
// from zeros. Then the value that has the hole must claim it and make itself consistent (see Mender), or
// else the whole value is given up. So a type that knows nothing of this is never left half right.
type Survey struct {
	chunks *Chunks
	scope
	fault func(error)
}

// scope is what is known about the value that is being decoded.
type scope struct {
	holes map[any]any
	told  []string
}

// Mender is a value that can do without some of its chunks.
type Mender interface {
	// Mend follows a decoding that left holes. It claims those that it can make up for, tells what is lost
	// with each, and reports whether anything is left.
	Mend(*Survey) (left bool)
}

// Survey returns nil unless one is under way.
func (cs *Chunks) Survey() *Survey { return cs.survey }

// Chunks is what Mend needs for new structures.
func (s *Survey) Chunks() *Chunks { return s.chunks }

// Read returns a node's stored form without putting it into the cache, or nil if it is lost.
func (s *Survey) Read(n Node) *Decoder {
	id := n.chunk().id
	if id == 0 { // a child of a node that is lost itself
		return nil
	}
	contents, err := s.chunks.read(id)
	if err != nil {
		s.fault(err)
		return nil
	}
	return &Decoder{buf: contents, chunks: s.chunks}
}

// load is LoadChild. The node counts as changed, so that Mend may change it or anything below.
func (s *Survey) load(n Node) *Decoder {
	const enoughZeros = 4096
	d := s.Read(n)
	if n.chunk().id = 0; d == nil {
		s.Hole(n.chunk(), nil)
		return &Decoder{buf: make([]byte, enoughZeros), chunks: s.chunks}
	}
	return d
}

// Hole notes that a structure has lost something, with details for whoever claims it.
func (s *Survey) Hole(in, details any) {
	if s.holes == nil {
		s.holes = map[any]any{}
	}
	s.holes[in] = details
}

// ClaimHole takes on the hole in a structure, if it has one.
func (s *Survey) ClaimHole(in any) (details any, found bool) {
	details, found = s.holes[in]
	delete(s.holes, in)
	return details, found
}

// Claim reports whether a node was decoded from zeros. The caller must then make up for it.
func (s *Survey) Claim(n Node) bool {
	_, found := s.ClaimHole(n.chunk())
	return found
}

// Skip is for the decoder of a node that stands alone and means nothing as zeros. It reports whether the node
// is lost, and then tells so. It may be called on nil.
func (s *Survey) Skip(n Node, what string) bool {
	lost := s != nil && s.Claim(n)
	if lost {
		s.Tell("%s", what)
	}
	return lost
}

// Tell describes a loss, as in "12 elements at positions 5 to 16".
func (s *Survey) Tell(format string, args ...any) {
	s.told = append(s.told, fmt.Sprintf(format, args...))
}

// Value decodes one value and has it mended. It returns what is lost of it, unless that is all.
func (s *Survey) Value(decode func() any) (lost []string, left bool) {
	outer := s.scope
	s.scope = scope{}
	defer func() { s.scope = outer }()

	value := decode()
	if len(s.holes) == 0 {
		return s.told, true
	}
	if mender, can := value.(Mender); can {
		err := rawbadger.Guard(func() error {
			if !mender.Mend(s) || len(s.holes) > 0 {
				return errors.ErrUnsupported
			}
			return nil
		})
		if err == nil {
			return s.told, true
		}
	}
	return nil, false
}
