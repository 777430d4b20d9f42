package host_test

import (
	"fmt"
	"log"

	"github.com/solconnect/solconnect/host"
)

func ExampleLoadConfig() {
	cfg, err := host.LoadConfig("testdata/connection.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// The file says ${SOLACE_PASSWORD}. A value from Set is taken literally.
	cfg.Set("password", "pa${s")
	cfg.Set("pub_ack_window_size", "100")

	h, err := host.New(host.WithEngine(host.EngineNative))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	report, err := h.Validate(cfg)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Valid, len(report.Settings.Hosts), report.Settings.PubAckWindowSize)
	// Output: true 2 100
}
