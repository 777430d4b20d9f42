// Command modulesize prints, as a Markdown table, what takes the space in a wasm
// module that Go built with its function names kept. `go tool nm` cannot read one.
package main

import (
	"bytes"
	"cmp"
	"compress/flate"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
)

// Parts that pack to less than this share one row.
const smallPart = 5000

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go list -deps MAIN | modulesize MODULE")
	}
	module, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	packages, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	parts, err := split(module, strings.Fields(string(packages)))
	if err != nil {
		log.Fatal(err)
	}
	report(os.Stdout, parts)
}

func report(out io.Writer, parts map[string][]byte) {
	packed := map[string]int{}
	var rest []byte
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if size := deflated(parts[name]); size >= smallPart {
			packed[name] = size
		} else {
			rest = append(rest, parts[name]...)
		}
	}
	fmt.Fprintln(out, "| Part | KB | KB, packed alone |\n|---|--:|--:|")
	for _, name := range slices.SortedFunc(maps.Keys(packed), func(a, b string) int { return cmp.Or(packed[b]-packed[a], cmp.Compare(a, b)) }) {
		fmt.Fprintf(out, "| %s | %d | %d |\n", name, len(parts[name])/1000, packed[name]/1000)
	}
	fmt.Fprintf(out, "| the rest | %d | %d |\n", len(rest)/1000, deflated(rest)/1000)
}

func deflated(b []byte) int {
	var packed bytes.Buffer
	z, _ := flate.NewWriter(&packed, flate.BestCompression) // the level is valid
	_, _ = z.Write(b)                                       // a buffer takes everything
	_ = z.Close()
	return packed.Len()
}
