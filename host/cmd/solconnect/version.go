package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/solconnect/solconnect/abi"
)

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (ABI %d.%d, %s, %s/%s)", module, abi.Major, abi.Minor, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
