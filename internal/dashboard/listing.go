package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxRows = 100

// query chooses a page of a long table.
type query struct {
	Search        name
	Sort          string // a column
	Ascending     bool
	Offset, Limit int
}

// matcher returns a test for whether text has every word of the search, in any letter case.
func (q query) matcher() func(text string) bool {
	words := strings.Fields(foldCase(string(q.Search)))
	return func(text string) bool {
		if len(words) > 0 {
			text = foldCase(text)
		}
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}

// foldCase leaves binary names as they are: ToLower would make all of their bytes alike.
func foldCase(text string) string {
	if utf8.ValidString(text) {
		return strings.ToLower(text)
	}
	return text
}

// listing is a page of a long table.
type listing[Row any] struct {
	Rows   []Row `json:"rows"`
	Offset int   `json:"offset"`
	// Matches counts the rows of all pages.
	Matches int `json:"matches"`
	// Truncated tables have more rows than were searched.
	Truncated bool `json:"truncated"`
}

// pageOf returns the page, and leaves rows in any order. An offset past the end gives the last page.
func pageOf[Row any](q query, rows []Row, byColumn, byName func(a, b Row) int) listing[Row] {
	limit := min(max(cmp.Or(q.Limit, maxRows), 1), maxRows)
	offset := max(min(q.Offset, (len(rows)-1)/limit*limit), 0)
	first := least(rows, offset+limit, func(a, b Row) int {
		switch order := byColumn(a, b); {
		case order == 0:
			return byName(a, b)
		case q.Ascending:
			return order
		default:
			return -order
		}
	})
	return listing[Row]{Rows: append([]Row{}, first[offset:]...), Offset: offset, Matches: len(rows)}
}

// least returns the n least rows in order. For an early page, most rows take only one comparison.
func least[Row any](rows []Row, n int, compare func(a, b Row) int) []Row {
	kept, full := rows[:0], false
	for _, row := range rows {
		if full && compare(row, kept[n-1]) >= 0 {
			continue
		}
		if kept = append(kept, row); len(kept) == 4*n {
			slices.SortFunc(kept, compare)
			kept, full = kept[:n], true
		}
	}
	slices.SortFunc(kept, compare)
	return kept[:min(n, len(kept))]
}

// convert returns the same page with each row in another form.
func convert[From, To any](page listing[From], form func(From) To) listing[To] {
	rows := make([]To, len(page.Rows))
	for i, row := range page.Rows {
		rows[i] = form(row)
	}
	return listing[To]{rows, page.Offset, page.Matches, page.Truncated}
}
