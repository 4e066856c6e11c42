# See docs/kubernetes.md. Set the image and the brokers here, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, rbac.yaml, scheduler.yaml, gateway.yaml, executor.yaml]
images:
  - name: moorage
    newTag: 0.1.0
configMapGenerator:
  - name: moorage
    namespace: moorage
    literals:
      - MOORAGE_LOG=kafka://kafka.kafka.svc:9092
      - MOORAGE_CLUSTER=moorage
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
