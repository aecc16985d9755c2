package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A scoreboard turns the results of a comparison into Markdown.
type scoreboard struct {
	contenders []contender
	rows       []row
}

// A row is one phase of one workload.
type row struct {
	title, summary, unit string
	byServer             map[string]rounds
}

func (r row) rate(server string) float64 { return r.byServer[server].median(result.rate) }

// lead returns the broker's rate as a multiple of synced Redis's, or zero if either did not run.
func (r row) lead() float64 { return ratio(r.rate(subject), r.rate(baseline)) }

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// rounds are one server's results for one row.
type rounds []result

func (rs rounds) sorted(figure func(result) float64) []float64 {
	values := make([]float64, len(rs))
	for i, r := range rs {
		values[i] = figure(r)
	}
	slices.Sort(values)
	return values
}

// median returns zero for a server that did not run.
func (rs rounds) median(figure func(result) float64) float64 {
	if len(rs) == 0 {
		return 0
	}
	values := rs.sorted(figure)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (s *scoreboard) print(w io.Writer) {
	if len(s.rows) == 0 {
		return
	}
	printTable(w, s.rates())
	fmt.Fprintln(w)
	printTable(w, s.details(slices.Concat([]column{spreadColumn}, latencyColumns, costColumns, pingColumns)))
	fmt.Fprint(w, "\nCPU is per job, delivery, message or command. A server's covers its whole life, start and stop included.\n")
}

func (s *scoreboard) rates() [][]string {
	header := []string{"Workload"}
	for _, c := range s.contenders {
		header = append(header, c.title)
	}
	table := [][]string{append(header, "Broker / synced Redis", "Broker / best synced", "Group / synced Redis")}
	for _, r := range s.rows {
		line, best := []string{fmt.Sprintf("%s, %s/s", r.title, r.unit)}, 0.0
		for _, c := range s.contenders {
			line = append(line, formatCount(r.rate(c.name)))
			if c.syncedPeer {
				best = max(best, r.rate(c.name))
			}
		}
		for _, n := range []float64{r.lead(), ratio(r.rate(subject), best), ratio(r.rate(trio), r.rate(baseline))} {
			line = append(line, formatRatio(n))
		}
		table = append(table, line)
	}
	return table
}

func (s *scoreboard) details(columns []column) [][]string {
	header := []string{"Workload", "Server"}
	for _, c := range columns {
		header = append(header, c.title)
	}
	table := [][]string{header}
	for _, r := range s.rows {
		for _, who := range s.contenders {
			rs := r.byServer[who.name]
			if len(rs) == 0 {
				continue
			}
			line := []string{r.title, who.title}
			for _, c := range columns {
				line = append(line, c.text(rs))
			}
			table = append(table, line)
		}
	}
	return table
}

// printTable writes a header and its rows as Markdown, padded to read well as
// plain text. It leaves out the columns that hold nothing but dashes.
func printTable(w io.Writer, table [][]string) {
	if len(table) == 1 {
		return
	}
	lines := make([]string, len(table))
	rule := ""
	for column := range table[0] {
		if !slices.ContainsFunc(table[1:], func(line []string) bool { return line[column] != "-" }) {
			continue
		}
		width := 0
		for _, line := range table {
			width = max(width, utf8.RuneCountInString(line[column]))
		}
		for i, line := range table {
			lines[i] += fmt.Sprintf("| %-*s ", width, line[column])
		}
		rule += "|" + strings.Repeat("-", width+2)
	}
	for _, line := range slices.Insert(lines, 1, rule) {
		fmt.Fprintln(w, line+"|")
	}
}
