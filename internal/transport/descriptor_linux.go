package transport

// Descriptor is the socket's number, by which an operator finds it in the system's tools.
func (s *socket[T]) Descriptor() int { return s.fd }
