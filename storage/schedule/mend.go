package schedule

import (
	"slices"
	"time"

	"example.org/broker/storage"
)

// Mend is for the Mend of the schedule's owner, which says what the items are. It may be called on nil.
func (s *Schedule) Mend(survey *storage.Survey, items string) {
	if s == nil {
		return
	}
	for _, r := range s.runs {
		gaps := r.Gaps(survey)
		for _, gap := range gaps {
			from, to := r.first, r.last
			if gap.After != nil {
				from = parsePlace(gap.After)
			}
			if gap.Before != nil {
				to = parsePlace(gap.Before)
			}
			survey.Tell("%d %s, due between %s and %s", gap.Count, items, from.dueText(), to.dueText())
		}
		if len(gaps) > 0 && r.Len() > 0 {
			r.first = parsePlace(r.At(0))
		}
	}
	if s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return r.Len() == 0 }); !slices.Contains(s.runs, s.open) {
		s.open = nil
	}
	if s.ids.Lost(survey) == 0 {
		return
	}
	s.ids = newIndex(s.chunks)
	for item := range s.From(Place{}) {
		if item.ID != nil {
			s.ids.add(item.ID, item.Place)
		}
	}
}

func (p Place) dueText() string {
	return time.UnixMilli(p.Due).UTC().Format("2006-01-02T15:04:05.000Z")
}
