//go:build unix

package probe

import (
	"errors"

	"golang.org/x/sys/unix"
)

// readable reports whether a read of the socket would return at once. A socket
// that cannot be asked counts as readable, and so as stale.
func readable(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n != 0 || err != nil
		}
	}
}
