package scripting

// Codes returns the code of every library, in order of their names.
func (ls *Libraries) Codes() (codes []string) {
	for _, l := range ls.sorted() {
		codes = append(codes, l.code)
	}
	return codes
}
