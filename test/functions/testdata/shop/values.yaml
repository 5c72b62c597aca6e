replicas: 2
maxReplicas: 0 # above 0, an autoscaler takes the place of replicas
