# ../crd and ./operator together, for a cluster that you will throw away: deleting this deletes every Tcaplus resource.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - operator
