package probe

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Go's sockets on Windows are overlapped but blocking, so a peek would wait.
// WSAPoll does not, and x/sys has no wrapper for it.
var wsaPoll = windows.NewLazySystemDLL("ws2_32.dll").NewProc("WSAPoll")

// pollFD is Winsock's WSAPOLLFD.
type pollFD struct {
	socket          uintptr
	events, revents int16
}

// pollRDNORM asks for ordinary data. Hang-ups and errors are always reported.
const pollRDNORM = 0x0100

// readable reports whether a read of the socket would return at once. A socket
// that cannot be asked counts as readable, and so as stale.
func readable(fd uintptr) bool {
	request := pollFD{socket: fd, events: pollRDNORM}
	n, _, _ := wsaPoll.Call(uintptr(unsafe.Pointer(&request)), 1, 0)
	return int32(n) != 0
}
