// Package rdb reads and writes values in Redis's serialization format, and has the commands that use
// it: DUMP, RESTORE and MIGRATE.
//
// A value is a byte that names its form, and then its contents. In a payload of DUMP one follows the
// other, and in an RDB file the key comes between them. The contents are made of:
//
//	length:  00nnnnnn | 01nnnnnn n | 0x80, 4 bytes | 0x81, 8 bytes                  (big-endian)
//	string:  length, bytes | 0xC0, 0xC1 or 0xC2, an integer of 1, 2 or 4 bytes      (little-endian)
//	         | 0xC3, length of the LZF data, length of the string, LZF data
//	time:    Unix milliseconds in 8 bytes                                           (little-endian)
//
// Decoder reads every form that Redis has written, and trusts none of it. Encoder writes the plainest
// form of each type, which needs no buffering; Redis packs a small value as it loads it.
package rdb

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// Version is the version of the format in Redis 8.8: the one that is written, and the latest that is read.
const Version = 14

// Form says of which type a value is, and how its contents are laid out.
type Form byte

// "n ×" is a length and then so many. A packed form is one string.
const (
	formString          Form = 0
	formList            Form = 1 // n × element
	formSet             Form = 2 // n × member
	formSortedSetText   Form = 3 // n × (member, score as text after a byte with its length)
	formHash            Form = 4 // n × (field, value)
	formSortedSet       Form = 5 // n × (member, score as a little-endian double)
	formModule          Form = 7
	formHashZipmap      Form = 9
	formListZiplist     Form = 10
	formSetIntset       Form = 11
	formSortedZiplist   Form = 12
	formHashZiplist     Form = 13
	formListQuick1      Form = 14 // n × ziplist
	formStream1         Form = 15
	formHashListpack    Form = 16
	formSortedListpack  Form = 17
	formListQuick2      Form = 18 // n × (1, element | 2, listpack)
	formStream2         Form = 19
	formSetListpack     Form = 20
	formStream3         Form = 21
	formTimedHashRC     Form = 22 // n × (deadline or 0, field, value); from the release candidates of 7.4
	formTimedListpackRC Form = 23 // listpack of field, value, deadline or 0; likewise
	formTimedHash       Form = 24 // earliest deadline, n × (deadline - earliest + 1 or 0, field, value)
	formTimedListpack   Form = 25 // earliest deadline, listpack of field, value, deadline or 0
	formStream4         Form = 26
	formStream5         Form = 27
)

// The first bytes of lengths and strings that do not hold a length themselves.
const (
	length32   = 0x80
	length64   = 0x81
	stringInt8 = 0xC0
	stringLZF  = 0xC3
)

// Keyspace is what it takes to read and to make values. A *keyspace.Call is one.
type Keyspace interface {
	TypeOf(keyspace.Kind) *keyspace.Type
	Chunks() *storage.Chunks
	Config() *config.Config
	Now() int64
}
