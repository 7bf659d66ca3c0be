# Four cameras, whose frames a network classifies. It goes on top of compose.yaml; see docs/deployment.md.
# CAMERA_1 to CAMERA_4 are rtsp:// addresses, or files of the folder VIDEOS written as /videos/NAME.
x-camera: &camera
  extends: {file: compose.yaml, service: client}
  profiles: !reset []
  restart: unless-stopped # So a file plays again and again.
  entrypoint: [tilewire, run, /graphs/classify.yaml, "--server=coordinator:7470", --set=network.runtime=opencv,
               --output=classes=-, --input]
  depends_on:
    coordinator: {condition: service_healthy}
    worker: {condition: service_healthy}
  volumes:
    - ../examples/models:/graphs:ro
    - ${VIDEOS:-../build/videos}:/videos:ro

services:
  worker:
    command: [--target=cpu, --model-dir=/models]
    volumes:
      - {type: bind, source: "${MODELS:-../build/models}", target: /models, read_only: true, bind: {create_host_path: false}}
  load:
    profiles: [load]
  camera-1: {<<: *camera, command: ["image=${CAMERA_1:-/videos/1.mp4}"]}
  camera-2: {<<: *camera, command: ["image=${CAMERA_2:-/videos/2.mp4}"]}
  camera-3: {<<: *camera, command: ["image=${CAMERA_3:-/videos/3.mp4}"]}
  camera-4: {<<: *camera, command: ["image=${CAMERA_4:-/videos/4.mp4}"]}
