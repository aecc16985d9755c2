package rdb

import (
	"bytes"

	"example.org/broker/internal/command"
)

// The payload of FUNCTION DUMP has no form, but for each library this byte and its code as a string.
const (
	opLibrary           = 0xF5
	opPreReleaseLibrary = 0xF6
)

// DumpLibraries returns the payload for the code of some libraries.
func DumpLibraries(codes [][]byte) []byte {
	var body bytes.Buffer
	e := NewEncoder(&body, nil)
	for _, code := range codes {
		e.bytes([]byte{opLibrary})
		e.String(code)
	}
	_ = e.Flush() // a Buffer does not fail
	return Seal(body.Bytes())
}

// RestoreLibraries returns the code of the libraries in a payload.
func RestoreLibraries(payload []byte) (codes [][]byte, err error) {
	body, err := Unseal(payload)
	if err != nil {
		return nil, err
	}
	for d := newPayloadDecoder(body, nil); len(d.unread) > 0; {
		switch d.byte() {
		case opLibrary:
		case opPreReleaseLibrary:
			return nil, command.Error("ERR Pre-GA function format not supported")
		default:
			return nil, command.Error("ERR given type is not a function")
		}
		if codes = append(codes, d.string(new([]byte))); !d.ok() {
			return nil, command.Error("ERR Failed loading library payload")
		}
	}
	return codes, nil
}
