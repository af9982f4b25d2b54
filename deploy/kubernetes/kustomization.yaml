# One job crawls and exports; any number of replicas serve what it exported. Before
# `kubectl apply -k deploy/kubernetes`, set the image and the bucket, and create the secrets:
#   amux-crawler   AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY that may write; registry tokens
#   amux-replica   the same two for keys that may only read; AMUX_READ_TOKENS
# Add AWS_REGION to both, and AWS_ENDPOINT_URL for a store other than Amazon's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crawler.yaml
  - replicas.yaml
images:
  - name: amux
    newName: registry.example.com/amux
    newTag: 0.1.0
configMapGenerator:
  - name: amux
    files:
      - crawler.toml
      - replica.toml
