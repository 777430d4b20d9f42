package devbroker_test

import (
	"strings"
	"testing"

	"github.com/solconnect/solconnect/host/devbroker"
)

func TestASettingThatCouldNeverTakeEffectIsRefused(t *testing.T) {
	for want, cfg := range map[string]devbroker.Config{
		`mechanism "plain"`:     {Mechanisms: []string{"plain"}},
		`mechanism "EXTERNAL"`:  {Mechanisms: []string{"EXTERNAL"}},
		`mechanism "ANONYMOUS"`: {Mechanisms: []string{"ANONYMOUS"}, Users: map[string]string{"app": "secret"}},
		"dead message queue":    {Queues: []devbroker.Queue{{Name: "q", DeadMessageQueue: "dead/>"}}},
	} {
		b, err := devbroker.Start(cfg)
		if err == nil {
			_ = b.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the %s", err, want)
		}
	}
}
