package pubsub

// Every reports whether each of the subscriber's channels, shard channels and patterns passes a test.
func (s *Subscriber) Every(passes func(name string, isPattern bool) bool) bool {
	for k := range kinds {
		for name := range s.to[k] {
			if !passes(name, k == pattern) {
				return false
			}
		}
	}
	return true
}
