defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
- id: upkeep
  main: ./cmd/upkeep
  # The tags cannot go in defaultFlags: ko drops those when it adds its own -trimpath.
  flags: [-tags=grpcnotrace]
  ldflags: ["-s -w -X upkeep.dev/upkeep/internal/cli.version={{.Env.VERSION}}"]
