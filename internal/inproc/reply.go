package inproc

import (
	"bufio"
	"strconv"
	"strings"
)

// Kind is the byte with which RESP3 begins a reply.
type Kind byte

// The kinds that a reader must tell apart. Sets are read as arrays, and verbatim text as a string.
const (
	String  Kind = '$'
	Failure Kind = '-'
	Integer Kind = ':'
	Null    Kind = '_'
	Array   Kind = '*'
	Map     Kind = '%'
)

// Reply is one value from the server. Asking it for what it does not have gives a zero.
type Reply struct {
	Kind  Kind
	Text  string  // a scalar, numbers included
	Size  int     // of a string, before it was clipped
	Elems []Reply // a map's keys and values alternate
}

// Err returns an error reply as an [Error].
func (r Reply) Err() error {
	if r.Kind == Failure {
		return Error(r.Text)
	}
	return nil
}

// Int is the reply as a number.
func (r Reply) Int() int64 {
	n, _ := strconv.ParseInt(r.Text, 10, 64)
	return n
}

// At is an element of an array.
func (r Reply) At(i int) Reply {
	if i < len(r.Elems) {
		return r.Elems[i]
	}
	return Reply{}
}

// Field is a value of a map.
func (r Reply) Field(name string) Reply {
	for i := 0; i+1 < len(r.Elems); i += 2 {
		if r.Elems[i].Text == name {
			return r.Elems[i+1]
		}
	}
	return Reply{}
}

// Info splits the text of INFO into its fields.
func (r Reply) Info() map[string]string {
	fields := map[string]string{}
	for line := range strings.SplitSeq(r.Text, "\r\n") {
		if name, value, ok := strings.Cut(line, ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

// read trusts the framing, which is our own server's.
func read(in *bufio.Reader, clip int) (Reply, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	r := Reply{Kind: Kind(line[0]), Text: line[1 : len(line)-len("\r\n")]}
	switch r.Kind {
	case '=':
		const format = len("txt:")
		_, _ = in.Discard(format) // a failure shows in the next read
		return readString(in, int(r.Int())-format, clip)
	case String:
		return readString(in, int(r.Int()), clip)
	case Array, '~', '>':
		return readElements(in, Array, r.Int(), clip)
	case Map:
		return readElements(in, Map, 2*r.Int(), clip)
	}
	return r, nil
}

func readString(in *bufio.Reader, size, clip int) (Reply, error) {
	kept := size
	if clip > 0 {
		kept = min(size, clip)
	}
	var text strings.Builder
	text.Grow(kept)
	for text.Len() < kept {
		piece, err := in.Peek(min(kept-text.Len(), in.Size()))
		if err != nil {
			return Reply{}, err
		}
		text.Write(piece)
		_, _ = in.Discard(len(piece))
	}
	_, err := in.Discard(size - kept + len("\r\n"))
	return Reply{Kind: String, Text: text.String(), Size: size}, err
}

func readElements(in *bufio.Reader, kind Kind, count int64, clip int) (r Reply, err error) {
	r = Reply{Kind: kind, Elems: make([]Reply, count)}
	for i := 0; err == nil && i < len(r.Elems); i++ {
		r.Elems[i], err = read(in, clip)
	}
	return r, err
}
