package sortedsets

import "example.org/broker/storage"

// Mend implements storage.Mender.
func (t *tree) Mend(s *storage.Survey) (left bool) {
	for _, gap := range t.Gaps(s) {
		s.Tell("the members of ranks %d to %d", gap.Position, gap.Position+gap.Count-1)
	}
	return t.Len() > 0
}
