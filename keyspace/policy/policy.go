// Package policy has the rules that give keys and channels guarantees by their names: redelivery, dead
// letters, retention, back-pressure and capture. It only says what applies; the types act on it.
package policy

import "time"

// Policy is what applies to one name. It never changes. Times are in milliseconds, and a zero value
// turns an option off.
type Policy struct {
	AckWait             int64
	Backoff, MaxBackoff int64
	MaxDeliveries       int64
	DeadLetter          string // see DeadLetterKey
	MaxAge, MaxBytes    int64
	TrimUnacked         bool
	MaxLen              int64
	ConsumerIdle        int64
	Capture             string
	CaptureDB           int64
}

const defaultMaxBackoff = int64(time.Hour / time.Millisecond)

// Delay is the wait before a job that has failed its nth delivery goes out again.
func (p *Policy) Delay(deliveries int64) int64 {
	limit := p.MaxBackoff
	if limit == 0 {
		limit = max(p.Backoff, defaultMaxBackoff)
	}
	doublings := min(max(deliveries, 1)-1, 62)
	if p.Backoff > limit>>doublings {
		return limit
	}
	return p.Backoff << doublings
}

// Retries reports whether any option says what becomes of a failed delivery.
func (p *Policy) Retries() bool {
	return p.AckWait|p.Backoff|p.MaxDeliveries != 0 || p.DeadLetter != ""
}

// Exhausted reports whether a job that has failed its nth delivery is a dead letter.
func (p *Policy) Exhausted(deliveries int64) bool {
	return p.MaxDeliveries != 0 && deliveries >= p.MaxDeliveries
}

// Admits reports whether a queue or a stream may grow to a length.
func (p *Policy) Admits(length int) bool { return p.MaxLen == 0 || int64(length) <= p.MaxLen }

// DeadLetterKey names the key for the dead letters of a source. That is never the source itself: where
// the policy says so, the default applies.
func (p *Policy) DeadLetterKey(source []byte) []byte {
	if p.DeadLetter == "" || p.DeadLetter == string(source) {
		return DefaultDeadLetterKey(source)
	}
	return []byte(p.DeadLetter)
}
