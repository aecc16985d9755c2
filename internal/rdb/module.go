package rdb

import (
	"errors"
	"fmt"
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/bloom"
)

// A module's value is a length that names its type, and then fields, each after a length that says what
// it is. The only type that we have is RedisBloom's filter:
//
//	filter: items, n, options, expansion, n layers, end
//	layer:  capacity, error rate, hashes, bits per item, bits, their logarithm or 0, the bits, items
const (
	moduleEnd      = 0
	moduleUnsigned = 2 // a length
	moduleDouble   = 4 // little-endian
	moduleString   = 5
)

// moduleType is nine characters of 6 bits each, and a version of 10 bits.
type moduleType uint64

const bloomType moduleType = 0x3016e5a289bef804 // MBbloom--, version 4

func (t moduleType) String() string { return fmt.Sprintf("%s, version %d", t.name(), uint64(t&0x3FF)) }

func (t moduleType) name() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name []byte
	for shift := 58; shift >= 10; shift -= 6 {
		name = append(name, alphabet[t>>shift&0x3F])
	}
	return string(name)
}

func (d *Decoder) module() keyspace.Entry {
	if t := moduleType(d.length()); t != bloomType {
		if d.file == nil {
			d.check(fmt.Errorf("a value is of a module's type (%v)", t))
		} else {
			d.skipModuleFields()
			d.file.module = t.String()
		}
		return keyspace.Entry{}
	}
	const malformed = "a Bloom filter is malformed"
	expect := func(field uint64) { d.require(d.length() == field, malformed) }
	upTo := func(most uint64) uint64 {
		expect(moduleUnsigned)
		n := d.length()
		d.require(n <= most, malformed)
		return n
	}
	large := func() uint64 { return upTo(math.MaxInt64) }
	small := func() uint32 { return uint32(upTo(math.MaxUint32)) }
	double := func() float64 {
		expect(moduleDouble)
		return math.Float64frombits(d.fixed64())
	}

	var filter bloom.Builder
	header := bloom.Header{Items: large(), Layers: uint32(upTo(bloom.MaxLayers)), Options: small(), Expansion: small()}
	for left := header.Layers; left > 0 && d.ok(); left-- {
		layer := bloom.Layer{
			Capacity: large(), ErrorRate: double(), Hashes: small(), BitsPerItem: double(), Bits: large(), Log2Bits: uint8(upTo(63)),
		}
		expect(moduleString)
		bits := d.string(&d.value)
		layer.Items = large()
		filter.Add(layer, bits)
	}
	expect(moduleEnd)
	entry, valid := filter.Finish(d.keyspace.Chunks(), header)
	d.require(valid, malformed)
	return entry
}

func (e *Encoder) bloom(entry keyspace.Entry) {
	unsigned := func(numbers ...uint64) {
		for _, n := range numbers {
			e.length(moduleUnsigned)
			e.length(n)
		}
	}
	double := func(f float64) {
		e.length(moduleDouble)
		e.fixed64(math.Float64bits(f))
	}

	header, layers, bits := bloom.Export(entry)
	e.length(uint64(bloomType))
	unsigned(header.Items, uint64(header.Layers), uint64(header.Options), uint64(header.Expansion))
	for i, layer := range layers {
		if layer.Size > maxString {
			e.fail(errors.New("the Bloom filter is too large to be serialized; use BF.SCANDUMP"))
			return
		}
		unsigned(layer.Capacity)
		double(layer.ErrorRate)
		unsigned(uint64(layer.Hashes))
		double(layer.BitsPerItem)
		unsigned(layer.Bits, uint64(layer.Log2Bits))
		e.length(moduleString)
		e.String(bits(i))
		unsigned(layer.Items)
	}
	e.length(moduleEnd)
}
