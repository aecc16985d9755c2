package conformance

import (
	"slices"
	"strings"

	"example.org/broker/internal/brokertest"
)

func init() {
	recipes = append(recipes, recipe{"policies", useEveryPolicy("stored"), useEveryPolicy("journalled")})
}

// surveyPolicies notes nothing where there are none, as in format 1.
func surveyPolicies(c *brokertest.Conn, note func(string, ...reply)) {
	for list := c.Do("POLICY", "LIST").Elems; len(list) > 0; list = list[2:] {
		note("policy "+list[0].Text, list[1])
	}
	for _, key := range slices.Concat(sorted(c.Do("KEYS", "{stored}*")), sorted(c.Do("KEYS", "{journalled}*"))) {
		if c.Do("TYPE", key).Text != "stream" {
			continue
		}
		info := c.Do("QINFO", key)
		replies := fieldsOf(info, "delayed", "dead", "dead-stuck", "next-due")
		for _, group := range info.Field("groups").Elems {
			replies = append(replies, fieldsOf(group, "lag", "retrying", "redeliveries", "dead-letters")...)
		}
		for _, job := range c.Do("QPENDING", key).Elems[1].Elems {
			replies = append(replies, fieldsOf(job, "id", "due", "fields")...)
		}
		note("queue "+key, replies...)
	}
}

// useEveryPolicy leaves each stored form and each record that policies and XDELAY give a stream, on keys
// with a tag of their own. All that could still happen is a century away.
func useEveryPolicy(tag string) func(*scribe) {
	words := strings.NewReplacer("@", "{"+tag+"}", "$century", "3153600000000")
	return func(s *scribe) {
		run := func(script string) { s.run(words.Replace(script)) }
		await := func(script, want string) {
			args := parseScript(words.Replace(script))[0]
			brokertest.Await(s.t, "a reply with "+want, func() bool { return strings.Contains(s.do(args).String(), want) })
		}

		run(`POLICY SET @* MAX-LEN 1000 MAX-BYTES 1000000 MAX-AGE $century TRIM-UNACKED no CONSUMER-IDLE $century
			POLICY SET @gone MAX-LEN 1; POLICY DEL @gone; POLICY SET @retried ACK-WAIT 1 BACKOFF $century MAX-BACKOFF $century MAX-DELIVERIES 2
			XGROUP CREATE @retried g 0 MKSTREAM; XGROUP CREATE @retried other 0
			XADD @retried $future-1 job resting; XREADGROUP GROUP g ann STREAMS @retried >`)
		await("QINFO @retried", `"retrying" 1`)
		run(`POLICY DEL @retried ACK-WAIT
			XADD @retried $future-2 job revived; XADD @retried $future-3 job reserved; XADD @retried $future-4 job dead
			XADD @retried $future-5 job redelivered; XREADGROUP GROUP g ann STREAMS @retried >
			XNACK @retried g FATAL IDS 3 $future-2 $future-3 $future-4; XDEL @retried $future-3; QREDRIVE @retried COUNT 2
			XNACK @retried g SILENT IDS 1 $future-5; XREADGROUP GROUP g bob STREAMS @retried >

			SET @taken text; POLICY SET @stuck DEAD-LETTER @taken; XGROUP CREATE @stuck g 0 MKSTREAM
			XADD @stuck $future-1 job stuck; XNACK @stuck g FATAL IDS 1 $future-1 FORCE

			POLICY SET @channel CAPTURE @captured; PUBLISH @channel message
			POLICY SET @trimmed MAX-AGE 1 CONSUMER-IDLE 1; XADD @trimmed 1 f v; XGROUP CREATE @trimmed g $
			XGROUP CREATECONSUMER @trimmed g idle; XDELAY @delayed DELAY 1 job due; XDELAY @delayed AT $future job waiting`)
		await("XLEN @trimmed", "0")
		await("XINFO CONSUMERS @trimmed g", "[]")
		await("XLEN @delayed", "1")

		delayed := words.Replace("@delayed")
		s.do("XDELAY", delayed, "AT", times.Replace("$future"), "job", padded(0, 2000))
		s.do("QCANCEL", delayed, s.do("XDELAY", delayed, "AT", times.Replace("$future"), "job", "cancelled").Text)
	}
}
