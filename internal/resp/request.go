package resp

import "github.com/tidwall/redcon"

// AppendRequest appends a command as a client sends it.
func AppendRequest(dst []byte, words ...string) []byte {
	dst = redcon.AppendArray(dst, len(words))
	for _, word := range words {
		dst = redcon.AppendBulkString(dst, word)
	}
	return dst
}
