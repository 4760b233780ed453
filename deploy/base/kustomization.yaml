# What an operator needs apart from its name, image and ClusterRole. Apply ../owned or ../external, not this.
# The components find its objects by the annotation part-of, because an overlay may change any name or label.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - service-account.yaml
  - leader-election.yaml
  - deployment.yaml
configurations:
  - own-namespace.yaml
