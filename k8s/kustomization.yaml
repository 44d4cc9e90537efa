# Put the three passwords in k8s/.env first, and name your images: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wuglab
resources:
  - namespace.yaml
  - store.yaml
  - postgres.yaml
  - redis.yaml
  - migrate.yaml
  - servers.yaml
  - workers.yaml
  - network.yaml
images:
  - {name: wuglab-server, newTag: 0.2.0}
  - {name: wuglab-worker-cpu, newTag: 0.2.0}
  - {name: wuglab-worker-cuda, newTag: 0.2.0}
secretGenerator:
  - {name: wuglab, envs: [.env]}
configMapGenerator:
  - name: wuglab
    literals: [WUGLAB_CPU_SPREAD=4, WUGLAB_GPU_SPREAD=4]
patches:
  - {path: common.yaml, target: {labelSelector: wuglab/program=true}}
