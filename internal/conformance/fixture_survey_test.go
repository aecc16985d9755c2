package conformance

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"example.org/broker/internal/brokertest"
)

// survey reads all that a server holds, as a line for each key or probe. It changes nothing that a second
// survey would see, and nothing in it depends on the date or on the order of a hash table.
//
// The records of released formats are never written again, so what it asks of their keys cannot change.
func survey(c *brokertest.Conn) (lines []string) {
	note := func(subject string, replies ...reply) {
		lines = append(lines, fmt.Sprintf("%s => %s\n", abridge(subject), abridge(fmt.Sprint(replies))))
	}
	for _, probe := range meaningProbes {
		if c.Do("EXISTS", probe[1]).Int() == 1 {
			note(brokertest.FormatCommand(probe), c.Do(probe...))
		}
	}
	surveyLibraries(c, note)
	surveyPolicies(c, note)
	const databases = 16
	for db := range databases {
		c.Expect("+OK", command("SELECT", db)...)
		note(fmt.Sprint(db, " DBSIZE"), c.Do("DBSIZE"))
		for _, key := range sorted(c.Do("KEYS", "*")) {
			kind := c.Do("TYPE", key)
			note(brokertest.FormatCommand(command(db, key)), append([]reply{kind, c.Do("PEXPIRETIME", key)}, readKey(c, kind.Text, key)...)...)
		}
	}
	return lines
}

// meaningProbes show that stored bytes still mean the same, which rests on hash functions. They run in database 0
// and come first, because PFCOUNT notes its estimate in the value.
var meaningProbes = [][]string{
	command("PFCOUNT", "hll:sparse"),
	command("PFCOUNT", "hll:dense"),
	command("PFADD", "hll:dense", numbered("", 100)),
	command("BF.MEXISTS", "bloom:packed", numbered("", 20)),
	command("BF.MEXISTS", "bloom:layers", numbered("", 600)),
	command("BF.MEXISTS", "bloom:large", numbered("", 200)),
	command("XADD", "stream:idmp", "IDMP", "producer", "first", "*", "f", "again"),
	command("XADD", "stream:idmp", "IDMP", "producer", "journalled", "*", "f", "again"),
	command("XADD", "stream:idmp", "IDMPAUTO", "auto", "*", "f", "stored"),
	command("XADD", "stream:idmp", "IDMPAUTO", "auto", "*", "f", "journalled"),
	command("GEOHASH", "geo", "palermo", "catania"),
}

func surveyLibraries(c *brokertest.Conn, note func(string, ...reply)) {
	libraries := c.Do("FUNCTION", "LIST", "WITHCODE").Elems
	sortReplies(libraries)
	for _, library := range libraries {
		name := library.Field("library_name").Text
		note("library "+name, c.Do("FCALL_RO", name, "0"), library.Field("library_code"))
	}
}

// readKey reads a value both by walking it and by looking up each member, since those take different paths.
func readKey(c *brokertest.Conn, kind, key string) []reply {
	do := func(name string, parts ...any) reply { return c.Do(command(name, key, command(parts...))...) }
	switch kind {
	case "string":
		return []reply{do("STRLEN"), do("DIGEST"), do("GETRANGE", 0, 200_000)}
	case "list":
		length := do("LLEN")
		return []reply{length, do("LRANGE", 0, -1), do("LINDEX", length.Int()/2)}
	case "hash":
		fields := sorted(do("HKEYS"))
		return []reply{do("HLEN"), bulks(fields), do("HMGET", fields), do("HPEXPIRETIME", "FIELDS", len(fields), fields)}
	case "set":
		members := sorted(do("SMEMBERS"))
		return []reply{do("SCARD"), bulks(members), do("SMISMEMBER", members)}
	case "zset":
		members := do("ZRANGE", 0, -1)
		return []reply{do("ZCARD"), do("ZRANGE", 0, -1, "WITHSCORES"), do("ZMSCORE", members.Strings())}
	case "stream":
		info := c.Do("XINFO", "STREAM", key, "FULL", "COUNT", "0")
		return fieldsOf(info, "length", "last-generated-id", "max-deleted-entry-id", "entries-added", "recorded-first-entry-id",
			"idmp-duration", "idmp-maxsize", "pids-tracked", "iids-tracked", "iids-added", "radix-tree-keys", "groups", "entries")
	case "MBbloom--":
		replies := []reply{do("BF.CARD")}
		for piece := do("BF.SCANDUMP", 0); len(piece.Elems) == 2 && piece.Elems[0].Int() != 0; piece = do("BF.SCANDUMP", piece.Elems[0].Text) {
			replies = append(replies, piece.Elems[1])
		}
		return replies
	}
	panic("the survey cannot read the type " + kind)
}

func sorted(r reply) []string { return slices.Sorted(slices.Values(r.Strings())) }

func bulks(texts []string) reply {
	r := reply{Kind: brokertest.Array}
	for _, text := range texts {
		r.Elems = append(r.Elems, reply{Kind: brokertest.Bulk, Text: text})
	}
	return r
}

func fieldsOf(r reply, names ...string) (values []reply) {
	for _, name := range names {
		values = append(values, r.Field(name))
	}
	return values
}

// abridge replaces the end of a long text with a digest of it all.
func abridge(text string) string {
	const longest = 200
	if len(text) <= longest {
		return text
	}
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s... (%d bytes, %x)", strings.TrimSpace(text[:longest]), len(text), digest[:12])
}
