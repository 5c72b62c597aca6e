# The shipped roles and admission policies. Upkeep itself runs as a local process, with this install's account.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../config/standalone]
components: [../../../config/spread/standalone]
