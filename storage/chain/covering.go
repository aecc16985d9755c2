package chain

// Covering returns how many elements, from the first on, it takes to make up a size, which must be from 1
// to Bytes. It reads one segment.
func (c *Chain) Covering(size int) (count int) {
	n := c.load(c.root)
	for n.height > 0 {
		k := 0
		for ; n.children[k].bytes < size; k++ {
			size -= n.children[k].bytes
			count += n.children[k].count
		}
		n = c.load(n.children[k])
	}
	for i := 0; size > 0; i++ {
		size -= len(n.element(i))
		count++
	}
	return count
}
