defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
defaultLdflags: ["-s -w -X upkeep.dev/upkeep/internal/cli.version={{.Env.VERSION}}"]
defaultFlags: [-tags=grpcnotrace]
