package queue

import (
	"encoding/binary"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// Records are the outcomes that stand in the journal for what depends on chance or on a timer. No
// client can send them. Numbers are packed into one word, as varints.
//
//	q.push   key, element, (due), ID
//	q.push   key, element, (due, end of the token's window), ID, token's digest
//	q.lease  key, (jobs, duration, nonce)
//	q.ring   key, (effort)
//
// A QPUSH with neither a delay nor a token is recorded as the LPUSH that it is.
var Records = keyspace.Family{Commands: []keyspace.Command{
	{Name: recordPush, Arity: -5, Keys: recordKey, Flags: command.Write, Run: replayPush},
	{Name: recordLease, Arity: 3, Keys: recordKey, Flags: command.Write, Run: replayLease},
	{Name: recordRing, Arity: 3, Keys: recordKey, Flags: command.Write, Run: replayRing},
}}

const (
	recordPush  = "q.push"
	recordLease = "q.lease"
	recordRing  = "q.ring"

	errRecord command.Error = "ERR the record does not fit the list"
)

var (
	recordKey = command.Key(command.RW | command.Update)

	wordLPush = []byte("LPUSH")
	wordPush  = []byte(recordPush)
	wordLease = []byte(recordLease)
	wordRing  = []byte(recordRing)
)

func pack(word []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		word = binary.AppendVarint(word, n)
	}
	return word
}

// unpack leaves those numbers at 0 that the word does not have.
func unpack(word []byte) (numbers [3]int64) {
	for i := range numbers {
		n, size := binary.Varint(word)
		if size <= 0 {
			break
		}
		numbers[i], word = n, word[size:]
	}
	return numbers
}
