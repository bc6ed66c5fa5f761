# docs/kubernetes.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
# The name of the ConfigMap follows its content. So an edit starts a rollout, and each pod keeps its own options until
# it is replaced.
configMapGenerator:
  - name: coverset
    files:
      - coverset.yaml
images:
  # Build the Dockerfile, push it to your registry, and name it here.
  - name: coverset
    newName: registry.example.com/coverset
    newTag: 0.1.0
