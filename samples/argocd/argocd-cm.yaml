# Teaches Argo CD the health of a Tcaplus resource:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.example.blazehu.com_Tcaplus: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    -- In the order of Helm and Flux, which also put these two before Ready.
    local health, cause = "Progressing", ready
    if conditions.Stalled ~= nil and conditions.Stalled.status == "True" then
      health, cause = "Degraded", conditions.Stalled
    elseif conditions.Reconciling ~= nil and conditions.Reconciling.status == "True" then
      cause = conditions.Reconciling
    elseif ready.status == "True" then
      health = "Healthy"
    elseif ready.reason == "Suspended" then
      health = "Suspended"
    end
    return { status = health, message = (cause.reason or "") .. ": " .. (cause.message or "") }
