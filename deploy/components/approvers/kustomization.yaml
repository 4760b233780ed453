# Only those who have the verb approve on a Tcaplus resource can release a loss. It holds for the whole cluster and for
# both operators, so apply it once, by itself: kubectl apply -k deploy/components/approvers
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - approvers.yaml
