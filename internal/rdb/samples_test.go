package rdb_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// sample is the commands that make a value at the key "k".
type sample struct {
	name     string
	commands [][]string
}

func words(parts ...any) (all []string) {
	for _, part := range parts {
		all = append(all, fmt.Sprint(part))
	}
	return all
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return string(data)
}

// edgeStrings are distinct, and lie on both sides of each limit of the forms for numbers and lengths.
func edgeStrings() []string {
	all := []string{"", "-0", "007", "+1", "1.5", "9223372036854775808", "\x00\xff\r\n", strings.Repeat("abc", 700)}
	for _, bits := range []int{0, 7, 12, 15, 23, 31, 62} {
		all = append(all, words(1<<bits-1, 1<<bits, -1<<bits, -1<<bits-1)...)
	}
	for _, size := range []int{20, 21, 63, 64, 125, 126, 4095, 4096, 16378, 16383, 16384, 70_000} {
		all = append(all, noise(size), strings.Repeat("z", size))
	}
	return append(all, words(math.MaxInt64, math.MinInt64)...)
}

// samples has values of every type: with each of the edge strings, and with so many items.
func samples(sizes ...int) (all []sample) {
	for i, s := range edgeStrings() {
		all = append(all, sample{fmt.Sprint("string ", i), [][]string{{"SET", "k", s}}})
	}
	all = append(all, collections("edge strings", edgeStrings())...)
	for _, size := range sizes {
		var numbers, texts []string
		for i := range size {
			numbers, texts = append(numbers, strconv.Itoa(i*i-50)), append(texts, fmt.Sprint("item:", i))
		}
		all = slices.Concat(all, collections(fmt.Sprint(size, " numbers"), numbers), collections(fmt.Sprint(size, " texts"), texts))
	}
	return append(all,
		sample{"string of which only some parts compress", [][]string{
			words("SET", "k", noise(70_000)), words("SETRANGE", "k", 200_000, noise(70_000)),
		}},
		sample{"stream that never had entries", [][]string{words("XGROUP", "CREATE", "k", "g", "$", "MKSTREAM")}},
		sample{"stream that was emptied", [][]string{words("XADD", "k", "5-5", "f", "v"), words("XDEL", "k", "5-5")}},
		sample{"stream with the extreme IDs", [][]string{
			words("XADD", "k", "0-1", "f", "v"), words("XADD", "k", "0-18446744073709551615", "f", "v"),
			words("XADD", "k", "18446744073709551615-0", "f", "v"), words("XADD", "k", "18446744073709551615-18446744073709551615", "f", "v"),
		}},
		sample{"stream that was trimmed to the deleted end of a node", [][]string{
			words("XADD", "k", "1-0", "f", "v"), words("XADD", "k", "5-0", "f", "v"), words("XADD", "k", "6-0", "f", noise(5000)),
			words("XDEL", "k", "5-0"), words("XTRIM", "k", "MINID", "3"),
		}},
		sample{"stream with idempotent producers", [][]string{
			words("XADD", "k", "1-1", "f", "v"), words("XCFGSET", "k", "IDMP-DURATION", 86400, "IDMP-MAXSIZE", 2),
			words("XADD", "k", "IDMP", "p", "a", "*", "f", "v"), words("XADD", "k", "IDMP", "p", "b", "*", "f", "v"),
			words("XADD", "k", "IDMP", "p", "7", "*", "f", "v"), words("XADD", "k", "IDMP", "p", "7", "*", "f", "v"),
			words("XADD", "k", "IDMPAUTO", "q", "*", "f", "v", "g", "w"),
		}},
	)
}

func collections(of string, items []string) (all []sample) {
	const farFuture = 5_000_000_000_000
	scores := []float64{0, 1, -1, 0.1, 1e300, 5e-324, 1 << 53, math.Inf(1), math.Inf(-1)}
	add := func(name string, each func(i int, item string) []string, then ...[]string) {
		s := sample{name: name + " of " + of}
		for i, item := range items {
			s.commands = append(s.commands, each(i, item))
		}
		s.commands = append(s.commands, then...)
		all = append(all, s)
	}
	add("list", func(_ int, item string) []string { return words("RPUSH", "k", item) })
	add("set", func(_ int, item string) []string { return words("SADD", "k", item) })
	add("sorted set", func(i int, item string) []string { return words("ZADD", "k", scores[i%len(scores)], item) })
	add("hash", func(i int, item string) []string { return words("HSET", "k", item, items[len(items)-1-i]) })
	add("hash with deadlines", func(i int, item string) []string {
		if i%3 == 1 {
			return words("HSET", "k", item, i)
		}
		return words("HSETEX", "k", "PXAT", farFuture+i*i%1000*99_999_999, "FIELDS", 1, item, i)
	})
	id := func(i int) string { return fmt.Sprint(1+i/3*1000, "-", i%3) }
	last := len(items) - 1
	add("stream", func(i int, item string) []string {
		if i%5 == 4 {
			return words("XADD", "k", id(i), item, i)
		}
		return words("XADD", "k", id(i), "a", item, 2, i)
	},
		words("XGROUP", "CREATE", "k", "g", 0), words("XGROUP", "CREATE", "k", 42, "$"), words("XGROUP", "CREATECONSUMER", "k", "g", "idle"),
		words("XREADGROUP", "GROUP", "g", "zed", "COUNT", 1+last/3, "STREAMS", "k", ">"),
		words("XREADGROUP", "GROUP", "g", "", "STREAMS", "k", ">"),
		words("XCLAIM", "k", "g", "al", 0, id(last/4), "TIME", 12345, "RETRYCOUNT", 1<<40),
		words("XNACK", "k", "g", "FAIL", "IDS", 3, id(max(last-1, 0)), id(2), id(last)),
		words("XNACK", "k", "g", "FATAL", "IDS", 1, id(1)),
		words("XACK", "k", "g", id(5)), words("XDEL", "k", id(3), id(last/2+1)),
	)
	return all
}
