package rdb_test

import (
	"fmt"
	"testing"
)

func BenchmarkPayloads(b *testing.B) {
	l := openLocal(b)
	for _, size := range []int{10, 100_000} {
		items := make([]string, size)
		for i := range items {
			items[i] = fmt.Sprint("item:", i)
		}
		for _, s := range collections(fmt.Sprint(size), items) {
			payload := seal(string(encode(b, l, l.make(b, s))))
			for _, args := range [][]string{{"DUMP", "k"}, {"RESTORE", "copy", "0", payload, "REPLACE"}} {
				b.Run(args[0]+"/"+s.name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if _, err := l.do(args...); err != nil {
							b.Fatal(err)
						}
					}
				})
				l.Store.Flush()
			}
		}
	}
}
