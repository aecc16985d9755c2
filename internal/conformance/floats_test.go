package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/resp"
)

// floatTexts returns spellings of numbers of every magnitude and of every length, and some of no number.
func floatTexts(count int) []string {
	texts := []string{
		"", " 1", "1 ", "+1", "+-1", "-0", "0e-999", "007", ".5", "5.", ".", "1e", "1E+2", "1_0", "1\x00", "0b1",
		"0x10", "-0X1p4", "0x.8", "0x1e", "0x", "0x1p", "0x1p-2000", "1e400", "1e-400", "4e-324", "1e23",
		"inf", "+INF", "-Infinity", "infi", "nan", "-nan", "9007199254740993", "4611686018427387904", "-9223372036854775808",
	}
	random := rand.New(rand.NewPCG(1, 0))
	add := func(f float64, digits int) { texts = append(texts, strconv.FormatFloat(f, 'g', digits, 64)) }
	for exponent := -1074; exponent < 1024; exponent++ {
		add(math.Ldexp(1, exponent), -1)
	}
	for len(texts) < count {
		add(math.Float64frombits(random.Uint64()), -1)
		add(math.Float64frombits(random.Uint64()>>(12+random.IntN(52))), -1)
		add(float64(random.Int64()>>random.IntN(63)), -1)
		add(random.NormFloat64()*math.Pow10(random.IntN(50)-20), 1+random.IntN(22))
	}
	return texts
}

func TestFloatsAreReadAndWrittenAsByRedis(t *testing.T) {
	t.Parallel()
	redis := brokertest.StartRedis(t, "--appendonly", "no").Dial()
	for texts := range slices.Chunk(floatTexts(brokertest.EnvInt(t, "FLOATS", 30_000)), 1000) {
		redis.Do("DEL", "z")
		var commands [][]string
		for i, text := range texts {
			commands = append(commands, command("ZINCRBY", "z", text, i))
		}
		if err := redis.SendRaw(brokertest.Encode(commands...)); err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			got := "ERR value is not a valid float"
			if f, ok := resp.ParseFloat([]byte(text)); ok {
				got = string(resp.AppendFloat(nil, f))
			}
			if want, err := redis.Receive(); err != nil || got != want.Text {
				t.Fatalf("%q becomes %s, and in Redis %s (%v)", text, got, want, err)
			}
		}
	}
}
