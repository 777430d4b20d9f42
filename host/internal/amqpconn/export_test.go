package amqpconn

// Performative returns the descriptor and the encoded fields of a frame's body.
func Performative(body []byte) (code byte, encoded [len(fields{})][]byte) {
	performative, _, _ := cut(body)
	var f fields
	code = f.read(performative)
	for i, v := range f {
		encoded[i] = v
	}
	return code, encoded
}

// CheckMessage gives the guard's word on a message that comes in pieces of a size.
func CheckMessage(message []byte, size int) error {
	in := newInbound(nil)
	for ; len(message) > size; message = message[size:] {
		if err := in.take(message[:size:size], true); err != nil {
			return err
		}
	}
	return in.take(message, false)
}
