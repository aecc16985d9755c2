package dashboard

import (
	"slices"
	"strings"

	"example.org/broker/internal/inproc"
)

// The commands that the page may ask for by name. None of them blocks, or changes the connection.
var (
	reads = []string{
		"PTTL", "MEMORY USAGE", "QINFO", "XINFO CONSUMERS", "XPENDING",
		"POLICY LIST", "POLICY GET", "SLOWLOG GET", "CONFIG GET slowlog-log-slower-than", "HOTKEYS GET",
	}
	actions = []string{
		"LPUSH", "QPUSH", "QACK", "QNACK", "QCANCEL", "QREDRIVE", "UNLINK",
		"XADD", "XDELAY", "XACK", "XCLAIM", "XTRIM", "PUBLISH", "SPUBLISH",
		"POLICY SET", "POLICY DEL", "CLIENT KILL ID", "SLOWLOG RESET", "HOTKEYS START", "HOTKEYS STOP",
	}
)

type commandRequest struct{ Words []name }

// commandAmong returns an endpoint that runs one command, which must begin like one of these.
func commandAmong(allowed []string) func(visit, commandRequest) (any, error) {
	return func(v visit, r commandRequest) (any, error) {
		words := make([]string, len(r.Words))
		for i, word := range r.Words {
			words[i] = string(word)
		}
		if !slices.ContainsFunc(allowed, func(command string) bool {
			start := strings.Fields(command)
			return len(words) >= len(start) && slices.Equal(words[:len(start)], start)
		}) {
			return nil, inproc.Error("ERR The dashboard does not run this command")
		}
		reply, err := v.Do(words...)
		return plain(reply), err
	}
}

// status is what every page needs. A user who may not run INFO can still use the other pages.
func status(v visit, _ struct{}) (any, error) {
	result := struct {
		User    name              `json:"user"`
		Info    map[string]string `json:"info"`
		Refusal name              `json:"refusal"`
	}{User: name(v.User), Info: map[string]string{}}
	reply, err := v.Do("INFO")
	if err == nil {
		result.Info = reply.Info()
	} else if reply.Kind == inproc.Failure {
		result.Refusal, err = name(err.Error()), nil
	}
	return result, err
}
