package schedule

const (
	// A merge begins when this many runs are of one size class, and makes one of the next.
	fanIn = 16

	// A merge moves mergePace bytes for each that is added, so it ends before its class has filled again.
	// It does so in steps of at least mergeStep.
	mergePace = 2
	mergeStep = 16 << 10
)

// merge moves the earliest item of its sources to the end of its target, until they are empty. All are
// runs of the schedule throughout, so nothing else needs to know of it.
type merge struct {
	sources []*run
	target  *run // nil while it would be empty
	credit  int  // bytes that are due to be moved
}

// sizeClass is 0 below half of what fanIn full runs make, and one more for each further factor of fanIn.
func (r *run) sizeClass() (class int) {
	for size := r.Bytes(); size >= openBytes*fanIn/2; size /= fanIn {
		class++
	}
	return class
}

// planMerges must be called while no run is open.
func (s *Schedule) planMerges() {
	if len(s.runs) < fanIn {
		return
	}
	var classes [16][]*run // enough for any size
	for _, r := range s.runs {
		if r.merge != nil {
			continue
		}
		class := &classes[r.sizeClass()]
		if *class = append(*class, r); len(*class) == fanIn {
			m := &merge{sources: *class}
			for _, source := range m.sources {
				source.merge = m
			}
			s.merges, *class = append(s.merges, m), nil
		}
	}
}

func (s *Schedule) advanceMerges(added int) {
	for i := len(s.merges) - 1; i >= 0; i-- { // backwards, since one that ends is removed
		m := s.merges[i]
		if m.credit += mergePace * added; m.credit < mergeStep {
			continue
		}
		for m.credit > 0 && len(m.sources) > 0 {
			if m.target == nil {
				m.target = s.addRun()
				m.target.merge = m
			}
			source := earliest(m.sources)
			element := source.At(0)
			m.target.add(source.first, element)
			m.credit -= len(element)
			s.delete(source, 0)
		}
	}
}

// leaveMerge follows the loss of a run's last item.
func (s *Schedule) leaveMerge(r *run) {
	m := r.merge
	if r == m.target {
		m.target = nil
	} else if m.sources = without(m.sources, r); len(m.sources) == 0 {
		s.merges = without(s.merges, m)
		if m.target != nil {
			m.target.merge = nil
		}
	}
}
