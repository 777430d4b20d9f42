package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/host/devbroker"
)

type brokerFlags struct {
	app           *app
	amqp          string
	queues, users []string
	createQueues  bool
}

func brokerCommand(a *app) *cobra.Command {
	b := &brokerFlags{app: a}
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run the development broker",
		Long: `Broker runs an in-memory broker for trials and tests, never for production, until
it is interrupted. Once it is ready it prints the URL of each service, one to a
line. Port 0 picks a free port, and an address without a host means loopback.

A queue's name may be followed by settings, with commas between:

` + queueSettingsHelp,
		Example: `  solconnect broker --queue orders
  solconnect broker --amqp 0 --queue 'audit,subscribe=orders/>' --queue 'later,delay=30s'
  solconnect broker --user app=secret --queue 'jobs,max-redeliveries=3,dmq=failed' --queue failed`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return b.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&b.amqp, "amqp", "127.0.0.1:5672", "serve AMQP at `ADDR`")
	flags.StringArrayVar(&b.queues, "queue", nil, "make a queue: `NAME[,SETTING]...` (repeatable)")
	flags.BoolVar(&b.createQueues, "create-queues", false, "make a missing queue when a consumer names it")
	flags.StringArrayVar(&b.users, "user", nil, "admit only these users, each as `NAME=PASSWORD` (repeatable; default: anyone)")
	return cmd
}

func (b *brokerFlags) config() (cfg devbroker.Config, err error) {
	cfg.CreateQueues = b.createQueues
	if cfg.AMQPAddr, err = b.address("amqp", b.amqp); err != nil {
		return cfg, err
	}
	for _, spec := range b.queues {
		queue, err := parseQueue(spec)
		if err != nil {
			return cfg, err
		}
		cfg.Queues = append(cfg.Queues, queue)
	}
	for _, pair := range b.users {
		name, password, err := cutPair("user", pair)
		if err != nil {
			return cfg, err
		}
		if cfg.Users == nil {
			cfg.Users = map[string]string{}
		}
		cfg.Users[name] = password
	}
	return cfg, nil
}

func (b *brokerFlags) address(flag, text string) (string, error) {
	address, loopback, err := listenAddress(flag, text)
	if err == nil && !loopback {
		b.app.log.Warn("other machines can reach the development broker, which has no TLS here and is not hardened", "address", address)
	}
	return address, err
}

func (b *brokerFlags) run(ctx context.Context) error {
	cfg, err := b.config()
	if err != nil {
		return err
	}
	broker, err := devbroker.Start(cfg)
	if err != nil {
		return err
	}
	urls := broker.URL() + "\n"
	if _, err := fmt.Fprint(b.app.stdout, urls); err != nil {
		return errors.Join(err, broker.Close())
	}
	b.app.notef("the development broker is ready, with %s; Ctrl-C stops it", plural(len(cfg.Queues), "queue"))
	<-ctx.Done()

	err = broker.Close()
	stats := broker.Stats()
	b.app.notef("served %s", plural(stats.ConnectionsOpened, "AMQP connection"))
	for _, name := range slices.Sorted(maps.Keys(stats.Queues)) {
		queue := stats.Queues[name]
		b.app.notef("queue %s took %s; %d left and now lost", name, plural(queue.Enqueued, "message"), queue.Depth)
	}
	return err
}
