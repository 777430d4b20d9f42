package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Tests use the native engine unless they say --engine wasm, since compiling the
// module takes seconds.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{engineVariable: "native", cacheVariable: "off", "GORACE": "atexit_sleep_ms=0"} {
		if _, set := os.LookupEnv(name); !set {
			os.Setenv(name, value)
		}
	}
	testscript.Main(m, map[string]func(){"solconnect": main})
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands are what scripts have besides testscript's own. A test file may
// add more from an init function.
var scriptCommands = map[string]scriptCommand{"status": statusCommand}

// TestScripts runs each testdata/*.txtar against the real command.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			for _, name := range []string{engineVariable, cacheVariable, "GORACE"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
	})
}

// statusCommand is "status N PROGRAM ARGS...": exec, with the exit status checked.
func statusCommand(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("%s ended with status %d, want %s", strings.Join(args[1:], " "), got, args[0])
	}
}
