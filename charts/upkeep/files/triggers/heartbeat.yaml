# The bound on any lost event. The functions' alarms are owned by it and use its sink.
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata: {name: upkeep-heartbeat}
spec:
  schedule: "*/10 * * * *"
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
