package engine

// Footprint waits for the calls in progress, and returns the size in bytes of
// each instance's memory. Calls to it must not overlap each other or Close.
func (w *Wasm) Footprint() (sizes []int) {
	for range cap(w.slots) {
		in := <-w.slots
		defer func() { w.slots <- in }()
		if in != nil {
			sizes = append(sizes, int(in.memory.Size()))
		}
	}
	return sizes
}
