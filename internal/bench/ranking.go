package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// What a command's rate should be, as a multiple of synced Redis's. Only pipelined writes that are synced
// have the higher aim: one at a time, the kernel's socket calls are the limit for any server.
const plainAim, syncedWriteAim, floor = 1.0, 1.5, 0.8

// driverLimit is the percentage of a core above which the load may be what is measured.
const driverLimit = 85

// A ranking turns the results of a survey into Markdown, with the worst first.
type ranking struct {
	contenders []contender
	entries    []rankedRow
}

type rankedRow struct {
	row
	arguments string
	aim       float64
}

func (k *ranking) add(c course, rows []row) {
	for _, r := range rows {
		aim := plainAim
		isWrite := slices.ContainsFunc(c.drills, func(d drill) bool { return d.title == r.title && d.is(writes) })
		if isWrite && c.depth != 1 && !c.everysec {
			aim = syncedWriteAim
		}
		r.title = c.name + "/" + r.title
		k.entries = append(k.entries, rankedRow{r, c.arguments(), aim})
	}
}

func (k *ranking) print(w io.Writer) {
	if len(k.entries) == 0 {
		return
	}
	slices.SortStableFunc(k.entries, func(a, b rankedRow) int { return cmp.Compare(a.lead()/a.aim, b.lead()/b.aim) })
	header := []string{"Command", "Setting"}
	for _, c := range k.contenders {
		header = append(header, c.title)
	}
	table := [][]string{append(header, "Ratio", "Aim", "Verdict", "Broker CPU", "Redis CPU", "Load")}
	verdicts := map[string]int{}
	for _, e := range k.entries {
		line, load := []string{e.title, e.arguments}, "-"
		for _, c := range k.contenders {
			line = append(line, formatCount(e.rate(c.name)))
			if e.byServer[c.name].median(result.driverBusy) > driverLimit {
				load = "may limit"
			}
		}
		cpu := func(server string) string { return formatTime(e.byServer[server].median(result.serverCost)) }
		verdicts[e.verdict()]++
		table = append(table, append(line, formatRatio(e.lead()), formatRatio(e.aim), e.verdict(), cpu(subject), cpu(baseline), load))
	}
	printTable(w, table)
	fmt.Fprintf(w, "\nRates are commands a second, and CPU is for one. Of %d rows, %d are met, %d missed and %d far off (under %s).\n",
		len(k.entries), verdicts["met"], verdicts["missed"], verdicts["far off"], formatRatio(floor))
}

func (r rankedRow) verdict() string {
	switch lead := r.lead(); {
	case lead == 0:
		return "-"
	case lead < floor:
		return "far off"
	case lead < r.aim:
		return "missed"
	}
	return "met"
}
