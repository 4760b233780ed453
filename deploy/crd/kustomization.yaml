# What both operators share. Deleting this deletes every Tcaplus resource in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tcaplus.yaml
  - roles.yaml
  - no-downgrade.yaml
# Removing an application that includes this must not take every resource in the cluster along.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
