package transport

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// nativePoller is a level-triggered epoll.
type nativePoller[T any] struct {
	epoll, waker int
	sockets      []*socket[T] // by descriptor
	ready        []unix.EpollEvent
	vectors      []unix.Iovec
}

func (p *nativePoller[T]) open() (err error) {
	p.ready = make([]unix.EpollEvent, 1024)
	if p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if p.waker, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	return p.control(unix.EPOLL_CTL_ADD, p.waker, unix.EPOLLIN)
}

func (p *nativePoller[T]) close() {
	unix.Close(p.waker)
	unix.Close(p.epoll)
}

func (p *nativePoller[T]) control(op, fd int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.epoll, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}))
}

func (p *nativePoller[T]) wake() {
	one := [8]byte{1}
	_, _ = unix.Write(p.waker, one[:]) // fails only if the counter is full, and then it is awake
}

// hasSocket reports whether adopt can take a connection.
func hasSocket(conn net.Conn) bool {
	_, has := conn.(syscall.Conn)
	return has
}

// adopt takes a socket away from Go's own poller, by keeping a duplicate and closing the original.
func (p *nativePoller[T]) adopt(conn net.Conn, owner T) (Conn, error) {
	defer conn.Close()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket[T]{poller: p, owner: owner, watched: Readable}
	controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, controlErr); err != nil {
		return nil, err
	}
	if err := p.control(unix.EPOLL_CTL_ADD, s.fd, s.events()); err != nil {
		unix.Close(s.fd)
		return nil, err
	}
	if missing := s.fd + 1 - len(p.sockets); missing > 0 {
		p.sockets = append(p.sockets, make([]*socket[T], missing)...)
	}
	p.sockets[s.fd] = s
	return s, nil
}

func (p *nativePoller[T]) wait(timeout time.Duration, events []Event[T]) (_ []Event[T], woken bool, _ error) {
	if timeout > 0 && timeout < time.Millisecond { // which epoll cannot tell apart
		exact := unix.NsecToTimespec(int64(timeout))
		_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(p.epoll), Events: unix.POLLIN}}, &exact, nil) // at worst it ends early
	}
	n, err := unix.EpollWait(p.epoll, p.ready, int(timeout.Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return events, false, nil
	} else if err != nil {
		return events, false, os.NewSyscallError("epoll_wait", err)
	}
	for _, e := range p.ready[:n] {
		if int(e.Fd) == p.waker {
			var counter [8]byte
			_, _ = unix.Read(p.waker, counter[:])
			woken = true
			continue
		}
		s := p.sockets[e.Fd]
		events = append(events, Event[T]{s.owner, s.readiness(e.Events)})
	}
	return events, woken, nil
}

type socket[T any] struct {
	poller  *nativePoller[T]
	owner   T
	fd      int
	watched Readiness
	hungUp  bool
}

func (s *socket[T]) events() (events uint32) {
	if s.watched&Readable != 0 {
		events |= unix.EPOLLIN
	}
	if s.watched&Writable != 0 {
		events |= unix.EPOLLOUT
	}
	if !s.hungUp {
		events |= unix.EPOLLRDHUP
	}
	return events
}

func (s *socket[T]) readiness(events uint32) (ready Readiness) {
	if events&unix.EPOLLIN != 0 {
		ready |= Readable
	}
	if events&unix.EPOLLOUT != 0 {
		ready |= Writable
	}
	if events&(unix.EPOLLERR|unix.EPOLLHUP) != 0 {
		return ready | HungUp | Broken
	}
	if events&unix.EPOLLRDHUP != 0 {
		ready |= HungUp
		s.hungUp = true
		s.update()
	}
	return ready
}

func (s *socket[T]) Watch(ready Readiness) {
	if ready != s.watched {
		s.watched = ready
		s.update()
	}
}

func (s *socket[T]) update() {
	if s.poller.control(unix.EPOLL_CTL_MOD, s.fd, s.events()) != nil {
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR) // the owner hears of it as Broken
	}
}

// The socket never blocks, so Read and Write need not tell Go's scheduler about their system calls.
// And recvfrom and sendto take a shorter way through the kernel than read and write.

func (s *socket[T]) Read(p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	if errno == 0 && n == 0 {
		return 0, io.EOF
	}
	return outcome(n, errno)
}

func (s *socket[T]) Write(pieces [][]byte) (int, error) {
	if len(pieces) == 1 {
		p := pieces[0]
		n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
		return outcome(n, errno)
	}
	vectors := s.poller.vectors[:0]
	for i, p := range pieces {
		vectors = append(vectors, unix.Iovec{Base: unsafe.SliceData(p)})
		vectors[i].SetLen(len(p))
	}
	n, _, errno := unix.RawSyscall(unix.SYS_WRITEV, uintptr(s.fd), uintptr(unsafe.Pointer(&vectors[0])), uintptr(len(vectors)))
	clear(vectors)
	s.poller.vectors = vectors
	return outcome(n, errno)
}

func outcome(n uintptr, errno unix.Errno) (int, error) {
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	default:
		return 0, errno
	}
}

func (s *socket[T]) Descriptor() int { return s.fd }

func (s *socket[T]) Close() {
	s.poller.sockets[s.fd] = nil
	unix.Close(s.fd)
}
