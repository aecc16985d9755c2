package sortedsets

import "math"

// aggregate is how the scores that a member has in several sources become one.
type aggregate uint8

const (
	sum aggregate = iota
	least
	greatest
	occurrences // sums the weights alone
)

var aggregateNames = []string{sum: "SUM", least: "MIN", greatest: "MAX", occurrences: "COUNT"}

func (a aggregate) weigh(score, weight float64) float64 {
	if a == occurrences {
		return weight
	}
	return float64(score * weight) // the conversion rules out a fused multiply-add, which rounds differently
}

func (a aggregate) fold(total, score float64) float64 {
	switch {
	case a == sum || a == occurrences:
		return zeroIfNaN(total + score)
	case a == least && score < total, a == greatest && score > total:
		return score
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}
