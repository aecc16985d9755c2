package scripting

import (
	"container/list"
	"crypto/sha1"
	"encoding/hex"

	"example.org/broker/internal/lua"
)

const (
	// maxEvaluated is how many scripts stay cached that came with EVAL, as in Redis.
	maxEvaluated = 500
	// maxCacheBytes bounds the compiled code of all scripts. Only then do those of SCRIPT LOAD have to go.
	maxCacheBytes = 128 << 20
)

// digest is a SHA-1 in lower-case hexadecimal.
type digest [2 * sha1.Size]byte

func digestOf(text []byte) (d digest) {
	sum := sha1.Sum(text)
	hex.Encode(d[:], sum[:])
	return d
}

type script struct {
	name  string // its digest
	flags scriptFlags
	code  *lua.Proto

	queue *list.List
	place *list.Element
}

// cache has the compiled scripts. Each is in one of two queues, in which the least recently used is first.
type cache struct {
	scripts           map[string]*script
	evaluated, loaded list.List
	bytes             int
}

// find returns the script with a SHA-1 in either case, or nil.
func (c *cache) find(sha []byte) *script {
	if s := c.scripts[string(sha)]; s != nil || len(sha) != len(digest{}) {
		return s
	}
	var scratch digest
	return c.scripts[string(appendLower(scratch[:0], sha))]
}

func appendLower(dst, name []byte) []byte {
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func (s *script) use() { s.queue.MoveToBack(s.place) }

// add caches a script in one of the queues, and returns how many others had to go.
func (c *cache) add(s *script, queue *list.List) (evicted int64) {
	for ; len(c.scripts) > 0; evicted++ {
		from := &c.evaluated
		if c.bytes+s.code.Size() <= maxCacheBytes && (queue != from || from.Len() < maxEvaluated) {
			break
		}
		if from.Len() == 0 {
			from = &c.loaded
		}
		c.remove(from.Front().Value.(*script))
	}
	if c.scripts == nil {
		c.scripts = map[string]*script{}
	}
	c.scripts[s.name], s.queue, s.place = s, queue, queue.PushBack(s)
	c.bytes += s.code.Size()
	return evicted
}

func (c *cache) remove(s *script) {
	s.queue.Remove(s.place)
	delete(c.scripts, s.name)
	c.bytes -= s.code.Size()
}
