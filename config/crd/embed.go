// Package crd gives `upkeep validate` the very files that a cluster is given. It is no API for other programs.
package crd

import "embed"

// Files are the CRDs.
//
//go:embed upkeep.dev_*.yaml
var Files embed.FS
