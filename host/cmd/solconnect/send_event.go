package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/portal"
)

// eventFlags make send publish an event that was imported from Event Portal.
type eventFlags struct {
	app        *app
	cmd        *cobra.Command
	file       string
	pairs      []string
	skipSchema bool
}

func eventHook(a *app, cmd *cobra.Command) func() (preparer, error) {
	e := &eventFlags{app: a, cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&e.file, "event", "", "publish to the topic of the event in `FILE`, from portal import, and check bodies against its schema")
	flags.StringArrayVar(&e.pairs, "var", nil, "with --event, a variable of the topic, as `NAME=VALUE` (repeatable)")
	flags.BoolVar(&e.skipSchema, "skip-schema", false, "with --event, do not check bodies")
	cobra.CheckErr(cmd.MarkFlagFilename("event", "json"))
	cmd.MarkFlagsMutuallyExclusive("event", "queue")
	cmd.MarkFlagsMutuallyExclusive("event", "topic")
	return e.preparer
}

func (e *eventFlags) preparer() (preparer, error) {
	if !e.cmd.Flags().Changed("event") {
		if len(e.pairs) > 0 || e.skipSchema {
			return nil, usagef("--var and --skip-schema go with --event")
		}
		return nil, nil
	}
	variables, err := e.variables()
	if err != nil {
		return nil, err
	}
	contract, err := e.contract()
	if err != nil {
		return nil, err
	}
	destination, err := contract.Destination(variables)
	if refusal, ok := errors.AsType[*abi.Error](err); ok && refusal.Code == abi.CodeMissingVariable {
		return nil, fmt.Errorf("%w; give each as --var NAME=VALUE", err)
	} else if err != nil {
		return nil, err
	}
	return func(m *host.Message) error {
		m.Destination = destination
		return contract.Check(m)
	}, nil
}

func (e *eventFlags) variables() (map[string]string, error) {
	variables := make(map[string]string, len(e.pairs))
	for _, pair := range e.pairs {
		name, value, err := cutPair("var", pair)
		if err != nil {
			return nil, err
		}
		if _, twice := variables[name]; twice {
			return nil, usagef("--var gives %q twice", name)
		}
		variables[name] = value
	}
	return variables, nil
}

func (e *eventFlags) contract() (*portal.Contract, error) {
	event, err := portal.ReadEvent(e.file)
	if err != nil {
		return nil, err
	}
	if e.skipSchema {
		event.Schema = nil
	}
	h, err := e.app.host()
	if err != nil {
		return nil, err
	}
	return event.Contract(h)
}
