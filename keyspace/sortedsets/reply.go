package sortedsets

import "example.org/broker/internal/resp"

// shape is how a reply lists elements.
type shape uint8

const (
	membersOnly shape = iota
	flat              // member, score, member, score
	paired            // an array of two for each element
)

// listing returns the shape that most commands use.
func listing(w *resp.Writer, withScores bool) shape {
	switch {
	case !withScores:
		return membersOnly
	case w.RESP3:
		return paired
	}
	return flat
}

// begin starts an array of count elements.
func (s shape) begin(w *resp.Writer, count int) {
	if s == flat {
		count *= 2
	}
	w.Array(count)
}

func (s shape) write(w *resp.Writer, e Element) {
	if s == paired {
		w.Array(2)
	}
	if w.Bulk(e.Member); s != membersOnly {
		w.Double(e.Score)
	}
}

func (s shape) writeSpan(w *resp.Writer, set Set, span Span, from end) {
	for e := range set.elements(span, from) {
		s.write(w, e)
	}
}
