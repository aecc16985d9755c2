package streams

import (
	"fmt"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Mend implements storage.Mender. Lost entries count as deleted, so groups read past them.
func (s *Stream) Mend(survey *storage.Survey) (left bool) {
	if s.blocks.closed != nil {
		s.blocks.closed.Lost(survey) // the next block takes in their entries, so ~ only trims less exactly
	}
	gaps := s.log.Gaps(survey)
	if len(gaps) > 0 {
		if s.first = (ID{}); s.Len() > 0 {
			s.first = s.at(0).ID()
		}
	}
	for _, gap := range gaps {
		survey.Tell("%d entries%s", gap.Count, DescribeGap(gap))
		s.closeGap(gap)
	}
	if w := s.idempotence.window; w != nil {
		lost := w.byName.Lost(survey) + w.byProducer.Lost(survey) + w.byAge.Lost(survey)
		if survey.Claim(w) || lost > 0 {
			survey.Tell("what IDMP remembers of its producers")
			s.idempotence.window = nil
		}
	}
	if s.extras != nil {
		if s.extras.delayed.Mend(survey, "delayed entries"); s.Delayed() == 0 {
			s.extras.delayed = nil
		}
	}
	if groups, has := s.Groups.(storage.Mender); has && !groups.Mend(survey) {
		s.Groups = nil
	}
	return true
}

// DescribeGap says where a gap lies in a chain whose keys are IDs.
func DescribeGap(gap chain.Gap) string {
	switch {
	case gap.After != nil && gap.Before != nil:
		return fmt.Sprintf(" after %s and before %s", KeyID(gap.After).Text(), KeyID(gap.Before).Text())
	case gap.After != nil:
		return fmt.Sprintf(" after %s", KeyID(gap.After).Text())
	case gap.Before != nil:
		return fmt.Sprintf(" before %s", KeyID(gap.Before).Text())
	}
	return ", which were all"
}

// closeGap does the bookkeeping of deleting what a gap had.
func (s *Stream) closeGap(gap chain.Gap) {
	from, to := ID{}, s.last
	if gap.Before != nil {
		to = KeyID(gap.Before).Prev()
	}
	if gap.After != nil {
		if from = KeyID(gap.After); s.maxDeleted.Less(to) {
			s.maxDeleted = to
		}
	}
	for b := min(s.blocks.holding(to), s.blocks.len()-1); b >= 0 && from.Less(s.blocks.end(b)); b-- {
		if s.After(s.blocks.end(b-1)) == s.After(s.blocks.end(b)) {
			s.blocks.remove(b, 1)
		}
	}
}
