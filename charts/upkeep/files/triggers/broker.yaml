apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: upkeep
  annotations:
    # Otherwise a source waits for every Trigger, and a ping that is held until
    # its slot would block the watches.
    messaging.knative.dev/async-handler: "true"
