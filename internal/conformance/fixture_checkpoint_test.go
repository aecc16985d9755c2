package conformance

import (
	"fmt"
	"strconv"
	"strings"
)

// numbered returns count words that begin with the prefix.
func numbered(prefix string, count int) []string {
	return spread(count, func(i int) []string { return []string{prefix + strconv.Itoa(i)} })
}

// spread joins the words that each of count numbers gives.
func spread(count int, words func(i int) []string) (all []string) {
	for i := range count {
		all = append(all, words(i)...)
	}
	return all
}

// padded is like filler, but compresses well: only a label in each KB shows where it belongs.
func padded(n, size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "%-1024s", fmt.Sprint(n, "@", b.Len()))
	}
	return b.String()[:size]
}

// library returns the code of a library with a function of the same name.
func library(name, answer string) string {
	return fmt.Sprintf("#!lua name=%s\nredis.register_function{function_name=%[1]q, flags={'no-writes'}, callback=function() return %q end}", name, answer)
}

func storeSomething(s *scribe) {
	s.run("SET a 1; SELECT 3; RPUSH b 1 2; SELECT 0")
	s.do("FUNCTION", "LOAD", library("flushed", "gone"))
}

// storeEveryForm takes each type past each size at which its stored form changes.
func storeEveryForm(s *scribe) {
	storeFlatValues(s)
	storeLists(s)
	storeDictionaries(s)
	storeSortedSets(s)
	storeStreams(s)
	storeGroups(s)
	for _, name := range []string{"kept", "replaced", "deleted"} {
		s.do("FUNCTION", "LOAD", library(name, "stored"))
	}
	s.run(`PEXPIREAT list:small $future; PEXPIREAT hash:table $future; PEXPIREAT stream:small $future
		SELECT 1; SET swapped 1; SELECT 2; RPUSH swapped 2; SELECT 3; SET flushed 3; SELECT 15`)
	s.do("MSET", spread(200, func(i int) []string { return command(fmt.Sprint("k", i), i) })) // several pages
}

func storeFlatValues(s *scribe) {
	s.run(`SET string:short hello; SET string:number -12345; SET string:expiring soon PXAT $future
		SETBIT string:holes 7 1; SETBIT string:holes 300000000 1
		PFADD hll:sparse a b c; BF.RESERVE bloom:packed 0.01 20 NONSCALING; BF.RESERVE bloom:layers 0.01 50 EXPANSION 3
		BF.RESERVE bloom:large 0.001 100000; CL.THROTTLE throttle:stored 98 1 31536000 90`)
	s.do("MSET", "", "an empty key", "string:empty", "", "string:\x00\r\n\xff", filler(0, 256))
	for _, size := range []int{1024, 1025, 20_000, 200_000} {
		s.do("SET", fmt.Sprint("string:", size), padded(size, size))
	}
	s.do("SET", padded(1, 256), "a long key", "EX", 9_000_000_000)
	s.do("RPUSH", padded(2, 70_000), "a very long key")
	s.do("PFADD", "hll:dense", numbered("", 5000))
	s.do("BF.MADD", "bloom:packed", numbered("", 10))
	s.do("BF.MADD", "bloom:layers", numbered("", 400))
	s.do("BF.MADD", "bloom:large", numbered("", 100))
}

func storeLists(s *scribe) {
	s.do("RPUSH", "list:small", "a", "", "-7", "\x00\xff")
	s.do("RPUSH", "list:segment", numbered("element", 500))
	s.do("RPUSH", "list:segments", spread(200, func(i int) []string { return command(padded(i, 600)) }))
	s.do("RPUSH", "list:branches", spread(300, func(i int) []string { return command(padded(i, 8000)) }))
	s.do("RPUSH", "list:huge-element", "before", padded(0, 1_100_000), "after") // a chunk of two parts
}

func storeDictionaries(s *scribe) {
	for name, count := range map[string]int{"packed": 5, "inline": 130, "listed": 400, "table": 1500} {
		pairs := spread(count, func(i int) []string { return command(fmt.Sprint("f", i), i%7) })
		s.do("HSET", "hash:"+name, pairs, "empty", "")
		s.do("SADD", "set:"+name, numbered("m", count))
		s.do("SADD", "set:integers:"+name, numbered("", min(count, 600)), -5)
		s.do("HSET", "hash:deadlines:"+name, pairs[:min(len(pairs), 1200)])
		s.run(fmt.Sprintf("HPEXPIREAT hash:deadlines:%s $future FIELDS 2 f1 f3; HEXPIRE hash:deadlines:%[1]s $seconds FIELDS 1 f4", name))
	}
	s.do("HSET", "hash:long-values", "medium", padded(1, 2000), "parts", padded(2, 150_000), padded(3, 3000), "a long field")
	s.do("HSET", "hash:table", "parts", padded(4, 70_000), padded(5, 300), "a long field")
	s.do("SADD", "set:long-members", padded(6, 2000), padded(7, 70_000), "")
	s.do("SADD", "set:page-groups", numbered("", 20_000))
}

func storeSortedSets(s *scribe) {
	s.run(`ZADD zset:packed -inf low -1.5 negative 0 zero 0.1 tenth 8191 whole 1e300 huge inf high
		GEOADD geo 13.361389 38.115556 palermo 15.087269 37.502669 catania`)
	for name, count := range map[string]int{"unindexed": 120, "indexed": 600, "segments": 2000} {
		s.do("ZADD", "zset:"+name, spread(count, func(i int) []string { return command(float64(i/3-20)/4, fmt.Sprint("a-longer-member-", i)) }))
	}
	s.do("ZADD", "zset:long-members", 1, padded(1, 256), 1, padded(2, 40_000), -2, "")
}

// storeStreams gives the receipts IDs of the far future, since they expire by the time in their IDs.
func storeStreams(s *scribe) {
	s.run(`XADD stream:small 1-1 a 1 b 2; XADD stream:small 2-0 c 3; XADD stream:small * by clock
		XADD stream:emptied 5-5 a 1; XDEL stream:emptied 5-5
		XADD stream:idmp $future-0 f first; XCFGSET stream:idmp IDMP-DURATION 5000 IDMP-MAXSIZE 50
		XADD stream:idmp IDMP producer first * f 1; XADD stream:idmp IDMP other first * f 2; XADD stream:idmp IDMPAUTO auto * f stored`)
	addEntries(s, "stream:segments", 400, 300)
	s.run("XDEL stream:segments 7-0 200-0; XTRIM stream:segments MINID 4")
}

func addEntries(s *scribe, key string, count, size int) {
	var commands [][]string
	for i := range count {
		commands = append(commands, command("XADD", key, i+1, "f", padded(0, size)))
	}
	s.together(commands)
}

func storeGroups(s *scribe) {
	addEntries(s, "groups:small", 30, 1)
	addEntries(s, "groups:large", 2500, 1)
	s.run(`XGROUP CREATE groups:no-entries g $ MKSTREAM
		XGROUP CREATE groups:small unread 10 ENTRIESREAD 10; XGROUP CREATE groups:small g 0
		XREADGROUP GROUP g ann COUNT 8 STREAMS groups:small >; XREADGROUP GROUP g bob COUNT 8 STREAMS groups:small >
		XGROUP CREATECONSUMER groups:small g idle; XACK groups:small g 2; XDEL groups:small 3
		XNACK groups:small g FAIL IDS 2 6 4; XNACK groups:small g FATAL IDS 1 5; XNACK groups:small g SILENT IDS 1 9
		XCLAIM groups:small g cy 0 10 TIME 1000000 RETRYCOUNT 7
		XGROUP CREATE groups:large g 0; XREADGROUP GROUP g ann COUNT 2200 STREAMS groups:large >
		XNACK groups:large g FAIL IDS 2 2000 50; XCLAIM groups:large g bob 0 700 TIME 1000000
		XREADGROUP GROUP g bob COUNT 100 STREAMS groups:large >`)
	var consumers [][]string
	for _, name := range numbered("c", 300) { // several pages
		consumers = append(consumers, command("XGROUP", "CREATECONSUMER", "groups:large", "g", name))
	}
	s.together(consumers)
	s.run("XGROUP DELCONSUMER groups:large g c5")
}
