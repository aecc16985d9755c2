package hyperloglog

import "math"

// histogram counts the registers of each rank.
type histogram [registerMask + 1]int

// histogram counts the registers in pairs, which halves the steps, and passes over blocks of zeros.
func (d *dense) histogram() (h histogram) {
	const pairBits, pairMask = 2 * registerBits, 1<<(2*registerBits) - 1
	var pairs [pairMask + 1]uint32
	var all uint64
	for at := 0; at <= len(d)-blockSize; at += blockSize {
		first, second := words(d[at : at+blockSize])
		if first|second == 0 {
			h[0] += blockRegisters
			continue
		}
		all |= first | second
		pairs[first&pairMask]++
		pairs[second&pairMask]++
		pairs[first>>pairBits&pairMask]++
		pairs[second>>pairBits&pairMask]++
		pairs[first>>(2*pairBits)&pairMask]++
		pairs[second>>(2*pairBits)&pairMask]++
		pairs[first>>(3*pairBits)&pairMask]++
		pairs[second>>(3*pairBits)&pairMask]++
	}
	var highest uint64 // no rank is above it
	for ; all != 0; all >>= registerBits {
		highest |= all & registerMask
	}
	for upper := range highest + 1 {
		sum := 0
		for lower, count := range pairs[upper<<registerBits:][:highest+1] {
			h[lower] += int(count)
			sum += int(count)
		}
		h[upper] += sum
	}
	return h
}

func (s sketch) histogram() (h histogram, err error) {
	if s.isDense() {
		return s.dense().histogram(), nil
	}
	h[0] = registerCount
	err = s.sparse().eachRun(func(_, length int, rank uint8) {
		h[rank] += length
		h[0] -= length
	})
	return h, err
}

// estimate is the improved estimator of Otmar Ertl, "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017). The conversions to float64 keep any processor from fusing a product with a sum.
func (h *histogram) estimate() int64 {
	const m, alpha = registerCount, 1 / (2 * math.Ln2)
	z := float64(m * tau(float64(m-h[maxRank])/m))
	for rank := maxRank - 1; rank >= 1; rank-- {
		z = float64((z + float64(h[rank])) / 2)
	}
	z += float64(m * sigma(float64(h[0])/m))
	if estimate := math.Round(alpha * m * m / z); estimate < math.MaxInt64 {
		return int64(estimate)
	}
	return math.MaxInt64
}

// sigma corrects for the share of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, last := 1.0, -1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the registers that are at the highest rank, given the share that are not.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, last := 0.5, -1.0; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}
