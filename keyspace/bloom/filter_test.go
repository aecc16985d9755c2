package bloom_test

import (
	"fmt"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

func connect(t *testing.T) *brokertest.Conn {
	server := brokertest.Start(t, "--appendfsync", "no")
	if server.IsRedis() {
		t.Skip("Redis needs the RedisBloom module for this")
	}
	return server.Dial()
}

// numbered returns a command that has the numbers from first up to end as its items.
func numbered(name, key string, first, end int) []string {
	words := []string{name, key}
	for n := first; n < end; n++ {
		words = append(words, fmt.Sprint(n))
	}
	return words
}

func countYes(r brokertest.Reply) (yes int) {
	for _, answer := range r.Elems {
		yes += int(answer.Int())
	}
	return yes
}

// The expected figures are those of RedisBloom. They depend on which items collide, and so on every detail
// of its sizes and hashes.
func TestFiltersAreRedisBlooms(t *testing.T) {
	c := connect(t)
	c.Do("BF.RESERVE", "f", "0.001", "100")
	c.Do(numbered("BF.MADD", "f", 0, 4000)...)
	layers := c.Do("BF.DEBUG", "f").Strings()
	want := "bytes:9216 bits:73728 hashes:16 hashwidth:64 capacity:3200 size:897 ratio:1.5625e-05"
	if len(layers) != 7 || layers[0] != "size:3997" || layers[6] != want {
		t.Errorf("the layers are %q", layers)
	}
}

func TestDumpRestoresAFilterThatKeepsItsPromises(t *testing.T) {
	const items, errorRate = 30_000, 0.01
	c := connect(t)
	for _, capacity := range []string{"500", "2000000"} {
		c.Do("FLUSHALL")
		c.Do("BF.RESERVE", "f", fmt.Sprint(errorRate), capacity)
		c.Do(numbered("BF.MADD", "f", 0, items)...)
		for piece := c.Do("BF.SCANDUMP", "f", "0"); piece.Elems[0].Int() != 0; {
			iterator := fmt.Sprint(piece.Elems[0].Int())
			if r := c.Do("BF.LOADCHUNK", "copy", iterator, piece.Elems[1].Text); r.Text != "OK" {
				t.Fatalf("capacity %s: piece %s gets %s", capacity, iterator, r)
			}
			piece = c.Do("BF.SCANDUMP", "f", iterator)
		}

		if got, want := c.Do("BF.DEBUG", "copy").Strings(), c.Do("BF.DEBUG", "f").Strings(); !slices.Equal(got, want) {
			t.Errorf("capacity %s: the copy is %q, not %q", capacity, got, want)
		}
		if found := countYes(c.Do(numbered("BF.MEXISTS", "copy", 0, items)...)); found != items {
			t.Errorf("capacity %s: only %d items are found", capacity, found)
		}
		if wrong := countYes(c.Do(numbered("BF.MEXISTS", "copy", items, 2*items)...)); wrong > 1.2*errorRate*items {
			t.Errorf("capacity %s: %d false positives", capacity, wrong)
		}
	}
}

func TestDamagedDumpIsRefusedOrUsable(t *testing.T) {
	c := connect(t)
	c.Do("BF.INSERT", "f", "CAPACITY", "2", "ITEMS", "a", "b", "c", "d", "e", "f")
	header := c.Do("BF.SCANDUMP", "f", "0").Elems[1].Text
	for at := range len(header) {
		for _, value := range []byte{0, 0x7f, 0xff} {
			damaged := []byte(header)
			damaged[at] = value
			c.Do("DEL", "copy")
			if r := c.Do("BF.LOADCHUNK", "copy", "1", string(damaged)); r.Text == "OK" {
				c.Do("BF.ADD", "copy", "new")
				if r := c.Do("BF.CARD", "copy"); r.Int() < 6 {
					t.Fatalf("with %#x at %d, the filter counts %s", value, at, r)
				}
			} else if r.Text != "ERR received bad data" {
				t.Fatalf("%#x at %d gets %s", value, at, r)
			}
		}
	}
}
