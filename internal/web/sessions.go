package web

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"example.org/broker/internal/inproc"
)

// A new session beyond a limit ends the one that was used longest ago.
const (
	maxSessions        = 1024
	maxSessionsPerUser = 64
	sessionIdleTime    = 12 * time.Hour
)

// sessions remembers who has signed in. A session grants nothing itself: its login is checked again
// at each request.
type sessions struct {
	mu  sync.Mutex
	all []session // the most recently used last
}

type session struct {
	token  [sha256.Size]byte // a digest, so that the time of a comparison tells nothing
	login  *inproc.Login
	usedAt time.Time
}

func (s *sessions) begin(login *inproc.Login, now time.Time) (token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var own []int
	for i, other := range s.all {
		if other.login.User == login.User {
			own = append(own, i)
		}
	}
	if len(own) == maxSessionsPerUser {
		s.all = slices.Delete(s.all, own[0], own[0]+1)
	} else if len(s.all) == maxSessions {
		s.all = slices.Delete(s.all, 0, 1)
	}
	token = rand.Text()
	s.all = append(s.all, session{sha256.Sum256([]byte(token)), login, now})
	return token
}

// find returns nil if there is no such session.
func (s *sessions) find(token string, now time.Time) *inproc.Login {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.take(token)
	if !ok || now.Sub(found.usedAt) > sessionIdleTime {
		return nil
	}
	found.usedAt = now
	s.all = append(s.all, found)
	return found.login
}

func (s *sessions) end(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.take(token)
}

func (s *sessions) take(token string) (session, bool) {
	digest := sha256.Sum256([]byte(token))
	i := slices.IndexFunc(s.all, func(other session) bool { return other.token == digest })
	if i < 0 {
		return session{}, false
	}
	found := s.all[i]
	s.all = slices.Delete(s.all, i, i+1)
	return found, true
}
