package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kelseyhightower/envconfig"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/host/report"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// These are the limits of UPKEEP_ALARM_LEAD.
const (
	minLead = time.Second
	maxLead = 10 * time.Minute
)

// Settings configure a process. Each has a variable, and most a flag; the flag wins.
type Settings struct {
	Functions      []string      `envconfig:"UPKEEP_FUNCTIONS"`
	Namespace      string        `envconfig:"UPKEEP_NAMESPACE"`
	ListenAddress  string        `envconfig:"LISTEN_ADDRESS"`
	Port           uint16        `envconfig:"PORT" default:"8080"`
	MetricsAddress string        `envconfig:"UPKEEP_METRICS_ADDRESS"`
	AlarmLead      duration.Flag `envconfig:"UPKEEP_ALARM_LEAD" default:"10s"`
	Concurrency    int           `envconfig:"UPKEEP_CONCURRENCY" default:"32"`
	DryRun         bool          `envconfig:"UPKEEP_DRY_RUN"`
	Sink           string        `envconfig:"K_SINK"`
	SinkCACerts    string        `envconfig:"K_CA_CERTS"`
	SinkOverrides  string        `envconfig:"K_CE_OVERRIDES"`
	ChatWebhook    string        `envconfig:"UPKEEP_CHAT_WEBHOOK"`
	ChatChannels   string        `envconfig:"UPKEEP_CHAT_CHANNELS"`
	OTLPEndpoint   string        `envconfig:"OTEL_EXPORTER_OTLP_ENDPOINT"`
	OTLPProtocol   string        `envconfig:"OTEL_EXPORTER_OTLP_PROTOCOL" default:"http/protobuf"`
	LogLevel       string        `envconfig:"UPKEEP_LOG_LEVEL" default:"info"`

	// Embedded gives the process its own heartbeat and watches.
	Embedded bool `ignored:"true"`
	// podNamespace is empty outside a pod.
	podNamespace string
}

// FromEnvironment reads the variables. An empty one counts as unset, as templates often leave them.
func FromEnvironment() (Settings, error) {
	unsetEmptyVariables()
	var s Settings
	err := envconfig.Process("", &s)
	s.podNamespace = install.PodNamespace()
	s.Namespace = cmp.Or(s.Namespace, s.podNamespace, install.DefaultHome)
	var parseErr *envconfig.ParseError
	if errors.As(err, &parseErr) {
		return s, fmt.Errorf("%s=%q cannot be read: %w", parseErr.KeyName, parseErr.Value, parseErr.Err)
	}
	return s, err
}

// unsetEmptyVariables is needed because envconfig uses a default only for a variable that is not set at all.
func unsetEmptyVariables() {
	for field := range reflect.TypeFor[Settings]().Fields() {
		name := field.Tag.Get("envconfig")
		if name != "" && os.Getenv(name) == "" {
			_ = os.Unsetenv(name)
		}
	}
}

// AddFlags lets flags override the settings.
func (s *Settings) AddFlags(f *pflag.FlagSet) {
	f.StringSliceVar(&s.Functions, "functions", s.Functions,
		"functions to host; all if empty (UPKEEP_FUNCTIONS)")
	f.StringVar(&s.Namespace, "namespace", s.Namespace,
		"the home namespace (UPKEEP_NAMESPACE)")
	f.StringVar(&s.ListenAddress, "listen-address", s.ListenAddress,
		"host:port for events and probes (LISTEN_ADDRESS)")
	f.Uint16Var(&s.Port, "port", s.Port,
		"the port of serve, if no listen address is given (PORT)")
	f.Var(&s.AlarmLead, "alarm-lead",
		"how early an alarm rings: longer than a cold start (UPKEEP_ALARM_LEAD)")
	f.IntVar(&s.Concurrency, "concurrency", s.Concurrency,
		"API requests in flight (UPKEEP_CONCURRENCY)")
	f.BoolVar(&s.DryRun, "dry-run", s.DryRun,
		"decide and log, but write nothing (UPKEEP_DRY_RUN)")
	f.StringVar(&s.MetricsAddress, "metrics-address", s.MetricsAddress,
		"host:port for /metrics; port 9464 of the same host if empty (UPKEEP_METRICS_ADDRESS)")
	f.StringVar(&s.Sink, "sink", s.Sink,
		"the URL to which outcome events go (K_SINK)")
	f.StringVar(&s.OTLPEndpoint, "otlp-endpoint", s.OTLPEndpoint,
		"the URL of a collector for traces and metrics (OTEL_EXPORTER_OTLP_ENDPOINT)")
	f.StringVar(&s.OTLPProtocol, "otlp-protocol", s.OTLPProtocol,
		"http/protobuf or grpc (OTEL_EXPORTER_OTLP_PROTOCOL)")
	f.StringVar(&s.LogLevel, "log-level", s.LogLevel,
		"debug, info, warn or error (UPKEEP_LOG_LEVEL)")
}

// complete fills in the defaults that depend on other settings, and checks the result.
func (s *Settings) complete() error {
	chosen, err := chooseFunctions(s.Functions)
	if err != nil {
		return err
	}
	s.Functions = chosen
	// A Secret that was made from a file often ends in a line break.
	s.ChatWebhook = strings.TrimSpace(s.ChatWebhook)
	s.ListenAddress = cmp.Or(s.ListenAddress, s.defaultListenAddress())
	host, _, err := net.SplitHostPort(s.ListenAddress)
	if err != nil {
		return fmt.Errorf("LISTEN_ADDRESS must be host:port: %w", err)
	}
	s.MetricsAddress = cmp.Or(s.MetricsAddress, net.JoinHostPort(host, "9464"))
	return s.check()
}

// chooseFunctions returns the functions that the names stand for. No names at all mean every function.
func chooseFunctions(names []string) ([]string, error) {
	var known []string
	for _, f := range functions {
		known = append(known, f.name)
	}
	var chosen []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		switch {
		case name == "all":
			chosen = append(chosen, known...)
		case slices.Contains(known, name):
			chosen = append(chosen, name)
		case name != "":
			return nil, fmt.Errorf("UPKEEP_FUNCTIONS: there is no function %q; choose from %s",
				name, strings.Join(known, ", "))
		}
	}
	if len(chosen) == 0 {
		return known, nil
	}
	return chosen, nil
}

// defaultListenAddress keeps an embedded process on loopback, because it needs no events from outside.
func (s *Settings) defaultListenAddress() string {
	if s.Embedded {
		return "127.0.0.1:8080"
	}
	return fmt.Sprintf(":%d", s.Port)
}

func (s *Settings) check() error {
	if s.Sink != "" && !report.IsHTTPURL(s.Sink) {
		return errors.New("K_SINK is not an http or https URL")
	}
	if _, _, err := net.SplitHostPort(s.MetricsAddress); err != nil {
		return fmt.Errorf("UPKEEP_METRICS_ADDRESS must be host:port: %w", err)
	}
	if _, err := zapcore.ParseLevel(s.LogLevel); err != nil {
		return fmt.Errorf("UPKEEP_LOG_LEVEL %q is not one of debug, info, warn and error", s.LogLevel)
	}
	if faults := validation.IsDNS1123Label(s.Namespace); len(faults) > 0 {
		return fmt.Errorf("UPKEEP_NAMESPACE %q is not the name of a namespace", s.Namespace)
	}
	protocolIsKnown := s.OTLPProtocol == "grpc" || s.OTLPProtocol == "http/protobuf"
	if s.OTLPEndpoint != "" && !protocolIsKnown {
		return fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL %q is not http/protobuf or grpc", s.OTLPProtocol)
	}
	if s.Concurrency < 1 {
		return fmt.Errorf("UPKEEP_CONCURRENCY is %d; it must be at least 1", s.Concurrency)
	}
	if lead := time.Duration(s.AlarmLead); lead < minLead || lead > maxLead {
		return fmt.Errorf("UPKEEP_ALARM_LEAD is %s; it must be from %s to %s",
			duration.Format(lead), duration.Format(minLead), duration.Format(maxLead))
	}
	return nil
}
