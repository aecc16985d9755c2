package resp

// BeginBulk starts a binary-safe string of n bytes that do not lie together. They follow through
// Append or Share, and then EndBulk.
func (w *Writer) BeginBulk(n int) { w.header('$', '$', n) }

// EndBulk ends what BeginBulk started.
func (w *Writer) EndBulk() { w.literal("\r\n") }

// Decimal is Double for a number that is already text, because a float64 cannot hold it.
func (w *Writer) Decimal(text []byte) {
	if w.RESP3 {
		w.tail = append(append(append(w.room(len(text)+3), ','), text...), '\r', '\n')
	} else {
		w.Bulk(text)
	}
}
