# FIELDTWIN_TOKEN=... docker compose up --build
x-fieldtwin: &fieldtwin
  build: .
  restart: unless-stopped
  # A first process that reaps what ffmpeg leaves, and passes on SIGTERM.
  init: true
  depends_on: [redis]
  volumes: ["data:/data"]

services:
  api:
    <<: *fieldtwin
    command: [serve, --addr, "0.0.0.0:8080", --workers, "0", --redis, "redis://redis:6379", --data, /data]
    environment:
      FIELDTWIN_TOKEN: "${FIELDTWIN_TOKEN:?set FIELDTWIN_TOKEN to a long random secret}"
    networks: [front, back]
    # Set PUBLISH=8080 to let other machines in.
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s

  worker:
    <<: *fieldtwin
    command: [worker, --redis, "redis://redis:6379", --data, /data]
    networks: [back]
    deploy:
      replicas: 2

  # It keeps nothing: the queue is rebuilt from the data.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --appendonly, "no"]
    restart: unless-stopped
    networks: [back]

networks:
  front:
  back:
    internal: true

volumes:
  data:
