package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textReader follows a byte order mark. The decoder waits for three bytes, which
// would hold back a short first line, so it is used only where a mark could start.
func textReader(reader io.Reader) *bufio.Reader {
	const size = 64 << 10
	buffered := bufio.NewReaderSize(reader, size)
	if first, err := buffered.Peek(1); err != nil || first[0] < 0xEF {
		return buffered
	}
	return bufio.NewReaderSize(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), size)
}

// lineReader is for what bufio.Scanner cannot do: go on after a line that is too long.
type lineReader struct {
	in      *bufio.Reader
	limit   int
	tooLong error
	// skipping is set while the rest of a refused line is still to come.
	skipping bool
	// unended is set when the input has ended in place of a line's LF.
	unended bool
}

// next returns a line without its LF or CRLF, in bytes that the caller may keep.
func (r *lineReader) next() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !more && (!errors.Is(err, io.EOF) || size+len(piece) == 0) {
			return nil, err
		}
		if r.skipping {
			r.skipping = more
			continue
		}
		if size += len(piece); size > r.limit+len("\r\n") {
			r.skipping = more
			return nil, r.tooLong
		}
		line := bytes.Clone(piece)
		if more {
			pieces = append(pieces, line)
			continue
		}
		r.unended = err != nil
		if pieces != nil {
			line = bytes.Join(append(pieces, line), nil)
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if len(line) > r.limit {
			return nil, r.tooLong
		}
		return line, nil
	}
}
