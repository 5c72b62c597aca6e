// Command upkeep does a Kubernetes cluster's recurring chores.
package main

import (
	"os"

	"knative.dev/pkg/signals"

	"upkeep.dev/upkeep/internal/cli"
)

func main() {
	os.Exit(cli.Main(signals.NewContext(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}
