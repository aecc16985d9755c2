package keyspace_test

import (
	"bytes"
	"strings"
	"testing"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

func TestAForecastFindsKeysByTheirDeclarations(t *testing.T) {
	var f keyspace.Forecast
	add := func(request string, keys ...command.KeySpec) {
		f.Add(bytes.Fields([]byte(request)), keys, command.Members{First: 2, Step: 1})
	}
	add("OBJECT ENCODING a", command.KeySpec{First: 2})
	add("MSET b 1 c 2", command.KeySpec{First: 1, Last: -1, Step: 2})
	add("ZINTERSTORE d 2 e f", command.KeySpec{First: 1}, command.KeySpec{First: 2, Counted: true})
	add("ZINTER 9 miscounted", command.KeySpec{First: 1, Counted: true})
	add("ECHO no keys")
	if got := string(bytes.Join(f.Keys(), nil)); got != "abcdef" {
		t.Errorf("the keys are %q", got)
	}
	for !f.Full() { // long requests must fit until then
		add("DEL"+strings.Repeat(" k", 100), command.KeySpec{First: 1, Last: -1})
	}
}
