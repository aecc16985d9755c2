package chain

// Clone returns a chain with the same elements, which shares nothing with this one.
func (c *Chain) Clone() Chain {
	clone := Chain{chunks: c.chunks, root: c.root.newSegment(), keySize: c.keySize}
	for at := c.Seek(0); at.Valid(); at.Next() {
		element := at.Element()
		c.chunks.Aside(func() { clone.Append(element) })
	}
	return clone
}

// Clone returns a set with the same elements, which shares nothing with this one.
func (s *Set) Clone() Set { return Set{s.Chain.Clone()} }
