package storage

import (
	"testing"
	"time"
)

func TestACheckpointIsDueOnceItGainsTwiceWhatItRewrites(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name    string
		journal int64
		backlog backlog
		age     time.Duration
		due     bool
	}{
		{"a short, young journal", 63 * mb, backlog{}, time.Second, false},
		{"checkpoint-size of journal", 64 * mb, backlog{}, 0, true},
		{"a write that makes as much", 1, backlog{expected: 64 * mb}, 0, true},
		{"any write, after a while", 1, backlog{}, minAge, true},
		{"too much to rewrite", 199 * mb, backlog{changed: 60 * mb, pinned: 40 * mb}, 0, false},
		{"twice that of journal", 200 * mb, backlog{changed: 60 * mb, pinned: 40 * mb}, 0, true},
		{"or of journal and freed space", 100 * mb, backlog{changed: 100 * mb, dropped: 100 * mb}, 0, true},
		{"too little time to make up for it", 1, backlog{changed: 100 * mb}, 24 * time.Second, false},
		{"enough time", 1, backlog{changed: 100 * mb}, 25 * time.Second, true},
	} {
		if got := c.backlog.paysBack(c.journal, 64*mb, c.age); got != c.due {
			t.Errorf("%s: due is %t", c.name, got)
		}
	}
}

func TestChangesHaveTheirShareOfTheBudget(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name              string
		cache             cache
		backlog           backlog
		checkpoint, pause bool
	}{
		{"new nodes", cache{changed: 24 * mb}, backlog{}, false, false},
		{"half of their share", cache{changed: 25 * mb}, backlog{}, true, false},
		{"all of it", cache{changed: 25 * mb, storing: 25 * mb}, backlog{}, true, true},
		{"which grows with the keys to rewrite", cache{changed: 100 * mb}, backlog{changed: 50 * mb}, false, false},
		{"rewritten nodes", cache{changed: 88 * mb, rewritten: 80 * mb}, backlog{}, false, false},
		{"which get what is beyond the window", cache{changed: 89 * mb, rewritten: 89 * mb}, backlog{}, true, false},
		{"changed again ahead of the disk", cache{changed: 30 * mb, rewritten: 30 * mb, storing: 60 * mb, rewriting: 96 * mb, early: 30 * mb}, backlog{}, false, true},
		{"patches to much", cache{changed: mb}, backlog{pinned: 900 * mb}, true, false},
		{"and to twice that", cache{changed: mb}, backlog{pinned: 1800 * mb}, true, true},
	} {
		cs := &Chunks{cache: c.cache, backlog: c.backlog}
		if cs.cache.budget = 128 * mb; cs.wantsCheckpoint() != c.checkpoint || cs.wantsPause() != c.pause {
			t.Errorf("%s: wants a checkpoint: %t, a pause: %t", c.name, cs.wantsCheckpoint(), cs.wantsPause())
		}
	}
}
