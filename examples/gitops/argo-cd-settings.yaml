# Settings for all Applications. Merge them into the ConfigMap argocd-cm:
#   kubectl patch configmap argocd-cm -n argocd --field-manager=upkeep-cli --patch-file argo-cd-settings.yaml
# Also have Argo CD compare on the server, where it sees what the admission policy does, and restart its controller:
#   kubectl patch configmap argocd-cmd-params-cm -n argocd --field-manager=upkeep-cli -p '{"data": {"controller.diff.server.side": "true"}}'
data:
  # A resized workload is not out of sync, with the admission policy or without.
  resource.customizations.ignoreDifferences.all: |
    managedFieldsManagers: [upkeep]
  # A policy is as healthy as its condition Ready says.
  resource.customizations: |
    "upkeep.dev/*":
      health.lua: |
        if obj.kind == "Calendar" then
          return {status = "Healthy"}
        end
        if obj.status ~= nil and obj.status.observedGeneration == obj.metadata.generation then
          for _, condition in ipairs(obj.status.conditions or {}) do
            if condition.type == "Ready" then
              return {status = condition.status == "True" and "Healthy" or "Degraded", message = condition.message}
            end
          end
        end
        return {status = "Progressing", message = "Upkeep has not seen this spec yet"}
